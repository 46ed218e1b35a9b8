"""What the scheduler asks of the `site` spider and its adapters."""

from typing import Any, Protocol, runtime_checkable

from scrapy import Request

from syndscrapy.core.crawl import Plan
from syndscrapy.frontier.base import Lease
from syndscrapy.store.base import Note
from syndscrapy.store.notes import NoteKind

#: How to find a crawl's adapter again: its `source` and its `arguments`.
ADAPTER = NoteKind[Any]("adapter")


@runtime_checkable
class LinkSpider(Protocol):
    """A spider whose links travel as strings, and become requests only when they are leased."""

    def crawl_plan(self) -> Plan: ...

    def adapter_notes(self) -> list[Note]: ...

    def page_request(self, lease: Lease) -> Request: ...
