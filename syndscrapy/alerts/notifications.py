"""Telling people through Apprise: chat, mail and push services."""

import asyncio
import logging
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from syndscrapy.alerts.messages import Message, body_of
from syndscrapy.errors import FetchError, OptionError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.extras import how_to_install
from syndscrapy.settings.receivers import OWN_HOST_SERVICES, service_of

#: In bytes: the most that an alert and a digest hold, even if the service takes more, and a message's brief form.
LONGEST_ALERT, LONGEST_DIGEST, BRIEF = 4000, 30_000, 400
SENDERS, SEND_SECONDS = 64, 120
#: Apprise waits 4 seconds for an answer. A service that takes longer would be sent the same alert again and again.
ANSWER_SECONDS = 30.0

#: The answers by which a service may mean that a message is too long.
_TOO_LONG = (400, 413, 414, 422)
_TYPES = {"failure": "failure", "recovery": "success"}


class _AppriseLog(logging.Handler):
    """Apprise's log, kept for each thread and never shown, as it may quote a receiver's secrets."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        getattr(self.thread, "lines", []).append(record.getMessage())


@cache
def _log() -> _AppriseLog:
    logger = logging.getLogger("apprise")
    logger.addHandler(handler := _AppriseLog())
    logger.propagate = False
    return handler


@cache
def _senders() -> ThreadPoolExecutor:
    """Not the loop's own threads, of which a few dead receivers could hold all."""
    return ThreadPoolExecutor(SENDERS, "syndscrapy-notify")


def _service(url: str, config: CrawlConfig) -> Any:
    try:
        import apprise
    except ImportError:
        raise OptionError("notify", f"needs Apprise: {how_to_install('notify')}") from None
    if "://" not in url:
        raise OptionError("notify", f"no receiver is named {url}; give its URL")
    _log()
    name = service_of(url)  # the rest is a secret
    if not (service := apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(http_redirects=False))):
        hint = "; for a server of your own, use --webhook or json://" if name in ("http", "https") else ""
        raise OptionError("notify", f"Apprise cannot read the URL that starts with {name!r}{hint}")
    if config.only_network and (name not in OWN_HOST_SERVICES or EgressPolicy(config).refusal(service.host, True)):
        raise OptionError("notify", f"the {name} service is not known to lie within --only-network")
    if not re.search("[?&]rto=", url):
        service.socket_read_timeout = max(service.socket_read_timeout, ANSWER_SECONDS)
    return service


def check_receivers(urls: Sequence[str], config: CrawlConfig) -> None:
    """Raises `OptionError` for a URL that could never be sent to."""
    for url in urls:
        _service(url, config)


def fitted(service: Any, message: Message, room: int) -> tuple[str, str]:
    """A title and a body within the service's limits, as they will be once Apprise has put them into its markup."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    markup = service.resolve_format(NotifyFormat.TEXT)

    def fits(text: str) -> bool:
        if len(text) > room or 0 < service.body_max_line_count <= text.count("\n"):
            return False
        converted: str = convert_between(NotifyFormat.TEXT, markup, text)  # type: ignore[no-untyped-call]
        return len(converted.encode(errors="replace")) <= min(service.body_maxlen, room)

    has_subject = service.title_maxlen > 0 and not service.overflow_amalgamate_title
    return message.title[: service.title_maxlen] if has_subject else "", body_of(message, fits)


def _try(service: Any, message: Message, title: str, body: str) -> tuple[str, int | None] | None:
    """The problem and its HTTP status, in our own words; None if the service accepted."""
    lines = _log().thread.lines = list[str]()
    try:
        if service.notify(body=body, title=title, notify_type=_TYPES.get(message.kind, "info"), body_format="text"):
            return None
    except Exception as error:
        return f"Apprise failed with {type(error).__name__}", None
    if status := re.search(r"error=(\d{3})\b", said := " ".join(lines)):
        return f"the service answered HTTP {status[1]}", int(status[1])
    is_unreachable = "connection error" in said.lower()
    return "the service could not be reached" if is_unreachable else "the service did not accept the message", None


def _send(url: str, config: CrawlConfig, message: Message) -> None:
    try:
        service = _service(url, config)
    except OptionError as error:
        raise FetchError(error.problem) from None
    whole = fitted(service, message, LONGEST_DIGEST if message.kind == "digest" else LONGEST_ALERT)
    failure = _try(service, message, *whole)
    if failure and failure[1] in _TOO_LONG and (brief := fitted(service, message, BRIEF)) != whole:
        failure = _try(service, message, *brief)  # a relay may take less than its protocol does
    if failure:
        raise FetchError(failure[0])


async def notify(url: str, config: CrawlConfig, message: Message) -> None:
    """Raises `FetchError`, with no secret in it, unless the service has accepted the message."""
    sending = asyncio.get_running_loop().run_in_executor(_senders(), _send, url, config, message)
    try:
        await asyncio.wait_for(sending, SEND_SECONDS)
    except TimeoutError:
        raise FetchError(f"the service gave no answer in {SEND_SECONDS} seconds") from None


class Notifier:
    """The services that one command tells of changes, besides a crawl's stored receivers."""

    def __init__(self, urls: Sequence[str], config: CrawlConfig) -> None:
        check_receivers(urls, config)
        self.urls = tuple(urls)
