"""What the scheduler asks of the `site` spider and its adapters."""

from typing import Protocol, runtime_checkable

from scrapy import Request

from syndscrapy.core.crawl import Plan
from syndscrapy.frontier.base import Lease


@runtime_checkable
class LinkSpider(Protocol):
    """A spider whose links travel as strings, and become requests only when they are leased."""

    def crawl_plan(self) -> Plan: ...

    def page_request(self, lease: Lease) -> Request: ...
