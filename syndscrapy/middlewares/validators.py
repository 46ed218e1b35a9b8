"""Making a recheck conditional."""

from scrapy import Request

from syndscrapy.change.trust import Validators
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.services import Component, Services
from syndscrapy.monitoring.monitor import Monitoring
from syndscrapy.monitoring.resources import Memory
from syndscrapy.policy.urls import origin_of
from syndscrapy.store.notes import Trust


class ValidatorsMiddleware(Component):
    """Sends a recheck its validators. They go only to the very URL that gave them, and never to another hop."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._monitoring = Monitoring.of(services)

    async def process_request(self, request: Request) -> None:
        if not (attempt := attempt_of(request)) or not (old := attempt.lease.resource):
            return
        if not attempt.lease.sitemap_level and self._monitoring.planner.is_outdated(attempt):
            return
        if old.standing == "present" and old.final_url == request.url and not self._wants_body(old.raw_sha256):
            trust, memory = await self._monitoring.trust.get(origin_of(request.url), Trust()), Memory.of(old)
            stored = Validators(old.etag, old.last_modified)
            for name, value in trust.validators.headers(
                request.url, stored, memory.fetched_at, int(memory.streak)
            ).items():
                request.headers[name] = value.encode("latin-1")

    def _wants_body(self, stored_hash: str | None) -> bool:
        """The file was left unread, and the option that decides on that may have been widened since."""
        return not stored_hash and "content_types" in self.services.config.model_fields_set
