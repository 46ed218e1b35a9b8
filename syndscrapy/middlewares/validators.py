"""Making a recheck conditional."""

from scrapy import Request

from syndscrapy.change.trust import Validators
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.services import Component
from syndscrapy.monitoring.origins import Origins
from syndscrapy.monitoring.resources import Memory, Planner


class ValidatorsMiddleware(Component):
    """Validators go only to the very URL that gave them, and each redirect hop is a request built afresh."""

    async def process_request(self, request: Request) -> None:
        if not (attempt := attempt_of(request)) or not (old := attempt.lease.resource):
            return
        if not attempt.lease.sitemap_level and self.services.service(Planner).is_outdated(attempt):
            return
        if old.standing == "present" and old.final_url == request.url and not self._wants_body(old.raw_sha256):
            trust, memory = await self.services.service(Origins).trust(request.url), Memory.of(old)
            stored = Validators(old.etag, old.last_modified)
            for name, value in trust.validators.headers(
                request.url, stored, memory.fetched_at, int(memory.streak)
            ).items():
                request.headers[name] = value.encode("latin-1")

    def _wants_body(self, stored_hash: str | None) -> bool:
        """The file was left unread, and the option that decides on that may have been widened since."""
        return not stored_hash and "content_types" in self.services.config.model_fields_set
