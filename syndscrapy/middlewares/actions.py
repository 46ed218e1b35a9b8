"""Refusing a request that would act, whichever way its URL came into the crawl."""

import time
from dataclasses import replace

from scrapy import Request

from syndscrapy.core.attempt import Check, attempt_of
from syndscrapy.core.requests import PageRequest, ProbeRequest
from syndscrapy.core.services import Component
from syndscrapy.frontier.base import NoRecord, Observation
from syndscrapy.hosts.actions import ActionError, action_skip
from syndscrapy.hosts.state import Hosts
from syndscrapy.store.notes import SHORTFALLS

_NOT_RECHECKED = "stored URLs that act are not rechecked, which --follow-actions overrides; 'forget' removes them"


class ActionMiddleware(Component):
    """Covers what a link's own check cannot: redirects, sitemaps, and URLs that were stored under other rules."""

    async def process_request(self, request: Request) -> None:
        if not (self.services.crawl and isinstance(request, PageRequest | ProbeRequest)):
            return
        attempt = attempt_of(request)
        reason = await Hosts.of(self.services).actions.reason(request.url)
        if not reason or (attempt and attempt.lease.depth == 0):  # a seed is what the user asked for
            return
        if attempt and (old := attempt.lease.resource):
            attempt.check = Check(Observation(replace(old, next_at=time.time() + old.interval)), NoRecord())
            if not attempt.lease.redirects or old.standing == "present":
                self.services.remember(SHORTFALLS.note(_NOT_RECHECKED, True))
        raise ActionError(action_skip(reason).detail)
