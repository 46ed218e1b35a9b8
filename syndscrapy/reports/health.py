"""Whether a crawl's checks and receivers are working, and why a change did or did not alert."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, get_args
from urllib.parse import urlsplit

from syndscrapy.policy.retry import PATIENCE
from syndscrapy.records import NOTABLE, Change, ChangeClass, ReceiverStatus, Stats, timestamp
from syndscrapy.settings.conditions import parse_condition
from syndscrapy.settings.receivers import receiver_host, receiver_name, service_of
from syndscrapy.store.alert_notes import FAILURES, LOSSES, OUTBOXES, WATCH_SELECTOR, WEBHOOK, Outbox
from syndscrapy.store.base import Store

if TYPE_CHECKING:  # `status` must start without pydantic
    from syndscrapy.settings.config import CrawlConfig

SHOWN_TROUBLES = EXPLAINED_CHANGES = 5
#: How many of the log's latest entries are searched for a page's.
SEARCHED_CHANGES = 5000


class Trouble(NamedTuple):
    """One thing that is wrong with a watched page or its host."""

    url: str
    #: `failing`, `blocked`, `gone` or `lost`.
    kind: str
    cause: str
    #: Failed checks in a row. 0 is for what needs no second look.
    checks: int = 0
    good_at: float | None = None


class Health(NamedTuple):
    """The troubles that are worth an alert."""

    #: 0 is well, 1 is trouble on some pages, and 2 on at least half.
    level: int
    troubles: list[Trouble]
    #: Something has failed, but not yet for long enough. So it is neither a failure nor a recovery.
    is_in_doubt: bool


async def read_troubles(store: Store, options: Mapping[str, Any]) -> list[Trouble]:
    failures = {url: failure for url, failure in (await FAILURES.all(store)).items() if failure}
    troubles = [
        Trouble(url, failure.kind, failure.cause, failure.checks * (failure.kind == "failing"), failure.good_at)
        for url, failure in failures.items()
        # Without conditions, the change itself tells that a page is gone.
        if failure.kind != "gone" or options.get("when")
    ]
    is_selecting = options.get("watch_selector") or options.get("fields") or options.get("offers")
    for url, losses in (await LOSSES.all(store) if is_selecting else {}).items():
        causes = [
            loss.cause for name, loss in losses.items() if name != WATCH_SELECTOR or options.get("watch_selector")
        ]
        if causes and url not in failures:
            troubles.append(Trouble(url, "lost", "; ".join(causes)))
    return troubles


async def read_health(store: Store, config: "CrawlConfig", stats: Stats) -> Health:
    found = await read_troubles(store, config.given())
    troubles = [trouble for trouble in found if not 0 < trouble.checks < config.alert_after]
    is_widespread = len(troubles) * 2 >= stats.done + stats.failed
    if is_waiting := bool(stats.rechecks_queued or (stats.queued and not stats.done)):
        stalls = [Trouble(stall.origin, "failing", stall.reason) for stall in await store.stalls(PATIENCE)]
        troubles, is_widespread = troubles + stalls, is_widespread or bool(stalls)
    level = 0 if not troubles else 2 if is_widespread else 1
    return Health(level, troubles, is_waiting or (bool(found) and not troubles))


def receiver_status(name: str, url: str, outbox: Outbox) -> ReceiverStatus:
    service, host = service_of(url), receiver_host(url)
    if name == WEBHOOK:
        service, host = WEBHOOK, urlsplit(url).netloc.rpartition("@")[2]
    is_failing = outbox.problem and outbox.target in (None, receiver_name(url))
    error, retry_at = (outbox.problem, outbox.retry_at) if is_failing else (None, None)
    times = (timestamp(moment) if moment else None for moment in (retry_at, outbox.delivered_at))
    return ReceiverStatus(name, service, host, error, *times)


async def read_receivers(store: Store, options: Mapping[str, Any]) -> list[ReceiverStatus]:
    urls = {WEBHOOK: options["webhook"]} if options.get("webhook") else {}
    urls |= {receiver_name(url): url for url in options.get("notify", ())}
    outboxes = await OUTBOXES.all(store) if urls else {}
    return [receiver_status(name, url, outboxes.get(name, Outbox())) for name, url in urls.items()]


def count_failing(troubles: list[Trouble]) -> int:
    return sum(trouble.kind != "gone" for trouble in troubles)


def health_lines(
    troubles: list[Trouble], receivers: list[ReceiverStatus], options: Mapping[str, Any], stats: Stats
) -> Iterator[str]:
    """For a status's `incomplete`, which already counts the pages that never had a good record."""
    shown = [trouble for trouble in troubles if trouble.kind == "lost" or trouble.good_at]
    for url, kind, cause, checks, _ in shown[:SHOWN_TROUBLES]:
        failed = f"the last {checks:,} checks" if checks > 1 else "the last check"
        yield f"on {url} {cause}" if kind == "lost" else f"{failed} of {url} failed: {cause}"
    if len(shown) > SHOWN_TROUBLES:
        yield f"the checks of {len(shown) - SHOWN_TROUBLES:,} more pages are failing"
    for condition in map(parse_condition, options.get("when", ())):
        field = stats.fields.get(condition.subject)  # JSON and documents have no offer, and count for none
        if stats.done and not condition.is_on_text and not (field and field.filled):
            yield f"the condition '{condition.text}' cannot hold, as {condition.subject} was found on no page"
    for receiver in receivers:
        if receiver.error:
            yield f"alerts are waiting for the receiver {receiver.name}: {receiver.error}"


def _verdict(change: Change) -> str:
    if change.change == "failed":
        return f"no alert of a change, as the check failed: {change.note}"
    if change.change not in NOTABLE:
        return "no alert, as the page means the same as before"
    if change.selector_lost:
        return "no alert of a change, as it comes only of a lost selector; a failure alert tells of that"
    if not change.conditions:
        return "an alert, as there were no conditions"
    return f"{'an' if change.conditions.met else 'no'} alert, as {change.conditions.reason}"


async def alert_lines(store: Store, config: "CrawlConfig", url: str) -> list[str]:
    """Why each of a page's latest changes did or did not alert, and whom it has yet to reach."""
    if not (config.when or config.notify or config.webhook):
        return []
    receivers, outboxes = await read_receivers(store, config.given()), await OUTBOXES.all(store)
    changes = [
        change for change in await store.latest_changes(SEARCHED_CHANGES, get_args(ChangeClass)) if change.url == url
    ]
    changes.sort(key=lambda change: change.cursor)
    notable = [change for change in changes if change.change in NOTABLE][-EXPLAINED_CHANGES:]
    lines = []
    for change in notable + [change for change in changes[-1:] if change not in notable]:
        lines.append(f"change {change.cursor} at {change.observed_at}: {_verdict(change)}")
        for receiver in receivers if _verdict(change).startswith("an alert") else ():
            if outboxes.get(receiver.name, Outbox()).cursor < change.cursor:
                is_held = config.digest and receiver.name != WEBHOOK
                why = receiver.error or (f"it is in the digest at {config.digest}" if is_held else "it is next in line")
                lines[-1] += f"; not yet sent to {receiver.name}: {why}"
    return lines if receivers else [*lines, "no receiver is stored; see --notify and --webhook"]
