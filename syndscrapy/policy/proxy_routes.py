"""Which route a request takes, and what each outcome teaches. A route is `DIRECT` or the name of a proxy."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from syndscrapy.settings.proxies import Proxy, parse_proxy

DIRECT = "direct"
#: The statuses by which a site turns a client away.
BANS = (401, 403, 429)
FAILURES_TO_REST = 3
REST_SECONDS = 300.0
#: If the last proxy that worked begins to fail, it is tried for this long before the crawl gives up.
GRACE_SECONDS = 8.0
#: The weight of the newest request in a moving average.
WEIGHT = 0.3
#: The success expected of a route that has not been tried.
UNTRIED = 0.75
SCORES_PER_ORIGIN = 100

#: A `fault` is certainly the proxy's. A `failure` may be the route's or the site's.
Result = Literal["success", "ban", "failure", "fault"]


def named_proxies(urls: Iterable[str]) -> dict[str, Proxy]:
    """Named `host:port`. Further logins at one address, as vendors give for each exit, get `#2` and so on."""
    named, seen = {}, Counter[str]()
    for proxy in dict.fromkeys(map(parse_proxy, urls)):
        seen[address := str(proxy)] += 1
        named[address if seen[address] == 1 else f"{address}#{seen[address]}"] = proxy
    return named


@dataclass
class Streak:
    """A count of failures in a row."""

    length: int = 0
    began_at: float = 0
    rests_until: float = 0
    worked_at: float = 0

    def add(self, now: float) -> None:
        self.began_at = self.began_at if self.length else now
        self.length += 1
        if self.length >= FAILURES_TO_REST:
            self.rests_until = now + REST_SECONDS

    def is_resting(self, now: float) -> bool:
        """A rest that ends much later than any could was set by a clock that was ahead."""
        return 0 < self.rests_until - now <= 2 * REST_SECONDS

    def is_in_grace(self, now: float) -> bool:
        return bool(self.worked_at) and abs(now - self.began_at) < GRACE_SECONDS

    def end(self, now: float) -> None:
        self.length, self.rests_until, self.worked_at = 0, 0, now


@dataclass
class Score(Streak):
    """One route's successes, failures and latency for one origin."""

    requests: int = 0
    failures: int = 0
    success: float = UNTRIED
    latency: float | None = None

    def record(self, result: Result, seconds: float | None, now: float) -> None:
        is_good = result == "success"
        self.success += (WEIGHT if self.requests else 1) * (is_good - self.success)
        self.requests += 1
        self.failures += not is_good
        if is_good:
            self.end(now)
            if seconds is not None:
                self.latency = seconds if self.latency is None else self.latency + WEIGHT * (seconds - self.latency)
        elif result != "ban":
            self.add(now)


@dataclass
class OriginRoutes:
    """One origin's current route, and the score of each route that it has used."""

    current: str | None = None
    scores: dict[str, Score] = field(default_factory=dict)

    def to_note(self) -> dict[str, Any]:
        return {"current": self.current, "scores": {route: vars(score).copy() for route, score in self.scores.items()}}

    @classmethod
    def from_note(cls, note: dict[str, Any]) -> Self:
        return cls(note["current"], {route: Score(**score) for route, score in note["scores"].items()})

    def shuns(self, route: str, now: float) -> bool:
        return route in self.scores and self.scores[route].is_resting(now)

    def merit(self, route: str) -> tuple[float, float]:
        score = self.scores.get(route) or Score()
        return round(score.success, 1), -(score.latency or 0)

    def score(self, route: str) -> Score:
        self.scores[route] = score = self.scores.pop(route, None) or Score()
        if len(self.scores) > SCORES_PER_ORIGIN:
            del self.scores[next(iter(self.scores))]
        return score


class Pool:
    """The available routes, and the choice among them for each origin.

    A proxy's own faults rest it everywhere. Other failures only make one origin prefer its other routes.
    """

    def __init__(self, names: Iterable[str], *, auto: bool, rotation: str) -> None:
        self.health = {name: Streak() for name in names}
        self._names = list(self.health)
        self._places = {name: place for place, name in enumerate(self._names)}
        self._auto = auto
        self._rotation = rotation
        self._last: str | None = None

    @property
    def is_rotating(self) -> bool:
        return len(self._names) > 1 or self._rotation == "per-request"

    def _ring(self, after: str | None, now: float) -> Iterator[str]:
        """The proxies that are not resting, from the one that follows `after`."""
        start, count = self._places.get(after or "", -1) + 1, len(self._names)
        ring = (self._names[(start + step) % count] for step in range(count))
        return (name for name in ring if not self.health[name].is_resting(now))

    def _is_usable(self, route: str | None, now: float) -> bool:
        return self._auto if route == DIRECT else route in self.health and not self.health[route].is_resting(now)

    def _preferences(self, standing: OriginRoutes, now: float) -> Iterator[str]:
        if standing.current == DIRECT and self._auto:
            yield DIRECT
        if self._rotation == "per-request":
            yield from self._ring(self._last, now)
        else:
            if standing.current and self._is_usable(standing.current, now):
                yield standing.current
            yield from sorted(self._ring(standing.current, now), key=standing.merit, reverse=True)
        if self._auto:
            yield DIRECT

    def fresh_route(self, standing: OriginRoutes, tried: Collection[str], now: float) -> str | None:
        """The best route that has failed neither this URL nor, of late, its origin."""
        routes = self._preferences(standing, now)
        return next((route for route in routes if route not in tried and not standing.shuns(route, now)), None)

    def choose(self, standing: OriginRoutes, tried: Collection[str], now: float) -> str | None:
        """None if every route is resting."""
        if standing.current not in self.health and not (self._auto and standing.current):
            first = next(self._ring(None if self._rotation == "on-ban" else self._last, now), None)
            standing.current = DIRECT if self._auto else first
            if self._rotation == "per-origin" and not self._auto:
                self._last = first
        route = self.fresh_route(standing, tried, now) or self._last_resort(standing, list(tried), now)
        if route and route != DIRECT and self._rotation == "per-request":
            self._last = route
        return route

    def _last_resort(self, standing: OriginRoutes, tried: list[str], now: float) -> str | None:
        if routes := list(self._preferences(standing, now)):
            return min(routes, key=lambda route: (standing.shuns(route, now), tried.count(route)))
        graced = (name for name, each in self.health.items() if each.is_in_grace(now))
        return next(graced, None)

    def record(self, standing: OriginRoutes, route: str, result: Result, seconds: float | None, now: float) -> None:
        standing.score(route).record(result, seconds, now)
        if route in self.health and result == "fault":
            self.health[route].add(now)
        elif route in self.health and result != "failure":
            self.health[route].end(now)
        if result == "success" and route != standing.current:
            held = standing.scores.get(standing.current or "")
            if not self._is_usable(standing.current, now) or (held and (held.length or held.success < 0.5)):
                standing.current = route
        elif result == "ban" and route == standing.current != DIRECT and self._rotation == "on-ban":
            standing.current = next(self._ring(route, now), route)
