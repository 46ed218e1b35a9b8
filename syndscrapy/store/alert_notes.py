"""The notes that alerts keep: what is wrong with each page, and how far each receiver has got."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from syndscrapy.records import from_fields
from syndscrapy.store.notes import NoteKind


@dataclass(frozen=True)
class Failure:
    """A page's run of failed checks."""

    kind: Literal["failing", "blocked", "gone"]
    cause: str
    checks: int
    #: When it was last read, in seconds since the epoch. None if it never was.
    good_at: float | None


class Loss(NamedTuple):
    """A watch selector or field that a page no longer has, with the field's last value."""

    cause: str
    value: Any = None


@dataclass(frozen=True)
class Outbox:
    """One receiver's place in the change log, and the state of its delivery. Times are seconds since the epoch."""

    cursor: int = 0
    failures: int = 0
    retry_at: float | None = None
    problem: str | None = None
    #: The name of the URL that had the problem, as a webhook keeps its place when its URL is changed.
    target: str | None = None
    delivered_at: float | None = None
    #: The `Health.level` that it was last told of.
    level: int = 0


#: In `LOSSES`, this stands where a field's name would.
WATCH_SELECTOR = ""
#: In `OUTBOXES`, the webhook's name.
WEBHOOK = "webhook"

#: By URL. None once the page is well again.
FAILURES = NoteKind[Failure | None](
    "failure",
    lambda stored: from_fields(Failure, stored) if stored else None,
    lambda value: vars(value) if value else {},
)
#: By URL, and then by field.
LOSSES = NoteKind[dict[str, Loss]]("loss", lambda stored: {name: Loss(*loss) for name, loss in stored.items()})
#: By the receiver's name.
OUTBOXES = NoteKind[Outbox]("outbox", lambda stored: from_fields(Outbox, stored), vars)
