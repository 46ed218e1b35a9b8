"""Cron expressions and time zones."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_moment(expression: str, zone: str, after: float) -> float:
    """The first time that it names after `after`, in seconds since the epoch.

    As in Debian's cron, a time that daylight saving skips is kept just after the jump, and one that it repeats is
    kept once.
    """
    from cronsim import CronSim

    times = CronSim(_NAMED.get(expression, expression), datetime.fromtimestamp(after, ZoneInfo(zone)))
    return next((moment for moment in map(datetime.timestamp, times) if moment > after), math.inf)


def checked_schedule(text: str) -> str:
    from cronsim import CronSimError

    # At the end of a range, Sunday is day 7.
    expression = " ".join(text.lower().split()).replace("-sun", "-7")
    try:
        is_ever_due = next_moment(expression, "UTC", 0) < math.inf
    except CronSimError as error:
        raise ValueError(f"{text[:80]!r} is not a cron expression such as '0 9 * * mon-fri': {error}") from None
    if not is_ever_due:
        raise ValueError(f"{text[:80]!r} names no time that ever comes")
    return expression


def checked_zone(text: str) -> str:
    """In any letter case."""
    try:
        return ZoneInfo(text).key
    except (KeyError, ValueError, OSError):
        for zone in available_timezones():
            if zone.lower() == text.strip().lower().replace(" ", "_"):
                return zone
    raise ValueError(f"{text[:80]!r} is not a time zone such as Europe/London or UTC")
