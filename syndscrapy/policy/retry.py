"""What is worth another try, and when."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

#: A run waits this many seconds for a host. Beyond that it ends, and leaves the host's URLs queued.
PATIENCE = 300.0
LONGEST_BACKOFF = 60.0
LONGEST_REST = 24 * 3600.0
#: The longest gap that each status slows a host to. A few broken pages answer 503 too, and must not stall a crawl.
SLOWEST = {429: 60.0, 503: 2.0}
#: Statuses by which a server says that it is down, rather than that one page is broken.
UNAVAILABLE = frozenset({502, 503, 504, 521, 522, 523})


def is_retryable(status: int) -> bool:
    return status in (408, 429) or 500 <= status < 600


def backoff(retries: int, chance: float) -> float:
    """Seconds to wait after `retries` earlier retries: one, doubling, and up to half as much again by `chance`."""
    return min(2.0**retries, LONGEST_BACKOFF) * (1 + chance / 2)


def slowed_gap(status: int, gap: float, latency: float, slots: int) -> float:
    """The gap between requests that halves the rate at which a host answered `status`; 0 if that asks for nothing."""
    if status not in SLOWEST:
        return 0
    return min(2 * max(gap, latency / slots, 0.05), SLOWEST[status])


def retry_after(header: str | None, now: float, server_date: str | None = None) -> float:
    """The seconds of rest that a Retry-After header asks for. A date is measured by the server's own clock."""
    header = (header or "").strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", header, re.ASCII):
        return min(float(header), LONGEST_REST)
    if (until := _moment(header)) is None:
        return 0
    return min(max(until - (_moment(server_date or "") or now), 0), LONGEST_REST)


def _moment(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
