"""When to check a page again, from how often it has been seen to change."""

import math
from typing import TYPE_CHECKING, NamedTuple, Self

from syndscrapy.settings.cron import next_moment

if TYPE_CHECKING:  # `status` must start without pydantic
    from syndscrapy.settings.config import CrawlConfig

DAY = 86_400.0
#: Without a budget, a page is checked this often for each change that is expected of it.
CHECKS_PER_CHANGE = 2
#: A page whose changes are announced is still checked, in case one is not, but this many times more seldom.
ANNOUNCED_FACTOR = 10

# Each page starts as if it had changed this often in its first interval. That also keeps every rate above zero.
_PRIOR_CHANGES = 1 / CHECKS_PER_CHANGE
# Older evidence fades beyond these, so that a page may alter its habits.
_REMEMBERED_CHANGES, _REMEMBERED_TIME = 20, 120 * DAY
_MOST_CHANGES_PER_CHECK = 5
_UNITS = ((DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


class Limits(NamedTuple):
    """The bounds of the interval between rechecks, in seconds."""

    first: float = DAY
    shortest: float = 900.0
    longest: float = 30 * DAY

    @classmethod
    def of(cls, config: "CrawlConfig") -> Self:
        """A default gives way to a value that was given, and the first interval to a bound that was given."""
        if config.every:
            return cls(config.every, config.every, config.every)
        given = config.model_fields_set
        first, shortest, longest = config.recrawl_interval, config.min_recrawl_interval, config.max_recrawl_interval
        if "min_recrawl_interval" not in given:
            shortest = min(shortest, first, longest)
        if "max_recrawl_interval" not in given:
            longest = max(longest, first, shortest)
        longest = max(longest, shortest)
        return cls(min(max(first, shortest), longest), shortest, longest)


class History(NamedTuple):
    """The statistics of one page's checks, from which its next is planned. Stored as a JSON array."""

    #: Seconds that the checks cover.
    watched: float = 0.0
    #: Changes in that time, with an estimate of those that fell between the same two checks.
    changes: float = 0.0


class Share(NamedTuple):
    """A crawl's daily request budget, and the total weight of the pages that share it."""

    requests_per_day: float
    #: The sum of `weight` over the pages that share them.
    total_weight: float


def observe(history: History, elapsed: float, changed: bool) -> History:
    """Add a check that came `elapsed` seconds after the last one with an answer. A failure is no check."""
    elapsed = max(elapsed, 0.0)
    # Checks far apart bring little evidence, so a change found by one outweighs more of the past.
    kept = max(0.5, 1 - 2 * elapsed / _REMEMBERED_TIME) if changed else 1.0
    watched, changes = history.watched * kept + elapsed, history.changes * kept
    if changed:
        # A check shows only that there was at least one change: count the mean of a Poisson variable, given that.
        expected = (changes + 1) * elapsed / watched if watched else 0.0
        changes += min(expected / -math.expm1(-expected), _MOST_CHANGES_PER_CHECK) if expected else 1.0
    fade = max(1.0, changes / _REMEMBERED_CHANGES, watched / _REMEMBERED_TIME)
    return History(watched / fade, changes / fade)


def rate(history: History, limits: Limits) -> float:
    """Estimated changes a second."""
    # The first guess counts for less as changes are seen, or it would hold back a page that changes by the minute.
    guess = 1 / (1 + history.changes) ** 2
    watched = history.watched + limits.first * guess
    return min((history.changes + _PRIOR_CHANGES) / watched, _MOST_CHANGES_PER_CHECK / limits.shortest)


def weight(history: History, limits: Limits) -> float:
    """The page's claim on a budget. Sharing by the square root of the rate gives the least mean delay."""
    return math.sqrt(rate(history, limits))


def _wanted(history: History, limits: Limits, budget: Share | None, announced: bool) -> float:
    if budget:
        own = weight(history, limits)
        seconds = DAY * max(budget.total_weight, own) / (own * budget.requests_per_day)
    else:
        seconds = 1 / (CHECKS_PER_CHANGE * rate(history, limits))
    return seconds * ANNOUNCED_FACTOR if announced else seconds


def interval(history: History, limits: Limits, *, budget: Share | None = None, announced: bool = False) -> float:
    """Seconds from one check to the next. `announced` says that a truthful sitemap or feed covers the page."""
    return min(max(_wanted(history, limits, budget, announced), limits.shortest), limits.longest)


def describe(history: History, limits: Limits, *, budget: Share | None = None, announced: bool = False) -> str:
    """Why `interval` answers as it does, in a sentence."""
    seconds, wanted = (
        interval(history, limits, budget=budget, announced=announced),
        _wanted(history, limits, budget, announced),
    )
    if not history.watched:
        reasons = ["no recheck has told how often it changes yet"]
    elif history.changes < _PRIOR_CHANGES:
        reasons = [f"it has not changed in {_spoken(history.watched)}"]
    else:
        reasons = [f"it changes about once in {_spoken(1 / rate(history, limits))}"]
    if budget:
        reasons.append(f"it shares {budget.requests_per_day:,.0f} requests a day with the other pages")
    if announced:
        reasons.append("a sitemap or feed that has proved truthful announces its changes")
    if not math.isclose(seconds, wanted):
        reasons.append(f"--{'min' if wanted < seconds else 'max'}-recrawl-interval sets the limit")
    return f"checked every {_spoken(seconds)}: {'; '.join(reasons)}"


def fixed_time(config: "CrawlConfig", now: float, was_due: float = 0, early: float = 0) -> float | None:
    """When the check after one at `now` is due, if the user has fixed that. Missed checks are not made up for."""
    if config.schedule:
        return next_moment(config.schedule, config.timezone, now)
    if config.every:  # counted from its due time, unless it was early or very late, so that checks do not drift
        return (was_due if 0 <= now - was_due < config.every / 2 else now - early) + config.every
    return None


def describe_fixed(config: "CrawlConfig") -> str | None:
    if config.schedule:
        return f"checked at '{config.schedule}' in {config.timezone}, as --schedule says"
    return f"checked every {_spoken(config.every)}, as --every says" if config.every else None


def _spoken(seconds: float) -> str:
    size, name = next((unit for unit in _UNITS if seconds >= 1.5 * unit[0]), _UNITS[-1])
    number = f"{seconds / size:,.1f}".removesuffix(".0")
    return f"{number} {name}{'' if number == '1' else 's'}"
