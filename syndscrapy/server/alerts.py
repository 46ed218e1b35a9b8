"""Test alerts, receivers and imports for a server's callers, within the operator's ceiling. REST and MCP share it."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, model_validator

from syndscrapy.errors import OptionError
from syndscrapy.records import ReceiverStatus
from syndscrapy.reports.health import receiver_status
from syndscrapy.runtime.operations.alerting import send_test_alert
from syndscrapy.runtime.operations.importing import ImportedWatch, import_watches
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.receivers import receiver_name
from syndscrapy.store.alert_notes import Outbox


class TrialRequest(bodies.Asked):
    """The receivers to send a test alert to. With none, a crawl's own are tried, or else the operator's."""

    notify: list[str] = Field([], max_length=100, description="Apprise URLs, or the names of known receivers.")
    webhook: str | None = Field(None, description="A URL to post to.")


class TrialArguments(TrialRequest):
    """The arguments of the tool `test_alert`."""

    crawl_id: str | None = Field(None, description="The crawl whose receivers to try.")


class ImportArguments(bodies.Asked):
    """The arguments of the tool `import_watches`."""

    text: str = Field("", max_length=bodies.MAX_BODY_BYTES, description="The text of urls.yaml.")
    base64: str = Field("", max_length=bodies.MAX_BODY_BYTES, description="Or a backup's zip file, in Base64.")

    @model_validator(mode="before")
    @classmethod
    def _check_size(cls, given: Any) -> Any:
        """A file is no option, and has its own limit."""
        return given

    def content(self) -> bytes:
        try:
            return self.text.encode(errors="replace") or b64decode(self.base64)
        except ValueError:
            raise OptionError("base64", "is not valid Base64") from None


@dataclass(frozen=True)
class AllowedReceivers:
    """What callers may give as `notify`: the operator's receivers by name, and URLs of their own for these services."""

    receivers: list[ReceiverStatus]
    services: list[str]


def allowed_receivers(service: Service) -> AllowedReceivers:
    ceiling = service.ceiling
    receivers = [receiver_status(receiver_name(url), url, Outbox()) for url in ceiling.receivers]
    return AllowedReceivers(receivers, ceiling.services)


async def try_receivers(service: Service, crawl_id: str | None, asked: TrialRequest) -> list[ReceiverStatus]:
    requested = {name: value for name, value in asked.options().items() if value}
    if crawl_id is None:
        options = service.ceiling.apply(requested)
    else:
        stored = await service.check_stored(crawl_id, {})
        own = await service.revisions(crawl_id, requested)
        options = {**service.ceiling.apply({}), **stored, **own}
    if requested:
        options |= {name: empty for name, empty in (("notify", ()), ("webhook", None)) if name not in requested}
    return await send_test_alert(service.catalog, crawl_id, options)


async def import_file(service: Service, content: bytes) -> list[ImportedWatch]:
    """A setting beyond the ceiling is left out and named, like any other that does not carry over."""

    def admit(options: Mapping[str, Any]) -> Mapping[str, Any]:
        bodies.check_limits(options, CrawlConfig.model_fields)
        return service.ceiling.apply(options)

    return await import_watches(service.catalog, content, {}, admit)
