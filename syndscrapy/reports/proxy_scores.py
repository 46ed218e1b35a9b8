"""How each route has served each origin, and where the user's cookies were turned down."""

import time
from dataclasses import dataclass

from syndscrapy.records import timestamp
from syndscrapy.store.base import Store
from syndscrapy.store.notes import COOKIE_REJECTIONS, PROXIES, ROUTES, SUPPLIED_MARK

SHOWN_REJECTIONS = 5


@dataclass(frozen=True)
class RouteScore:
    """One row of the `routes` report: how one route has served one origin."""

    origin: str
    #: `direct`, or a proxy's `host:port`. Further logins at one address are `host:port#2` and so on.
    route: str
    #: Whether the origin's requests now take it first.
    current: bool
    requests: int
    #: These include 401, 403 and 429.
    failures: int
    #: A moving average, from 0 to 1. When a route fails, the best of the others is tried next.
    success: float
    #: A moving average of the wait for the headers of successful answers.
    latency_ms: int | None
    resting_until: str | None
    #: The proxy's latest fault, unless it has worked since.
    problem: str | None


async def read_routes(store: Store) -> list[RouteScore]:
    proxies, now, rows = await PROXIES.all(store), time.time(), []
    for origin, standing in sorted((await ROUTES.all(store)).items()):
        for route, score in sorted(standing.scores.items()):
            proxy = proxies.get(route)
            streaks = (score, proxy.streak) if proxy else (score,)
            until = max((streak.rests_until for streak in streaks if streak.is_resting(now)), default=None)
            row = RouteScore(
                origin=origin,
                route=route,
                current=route == standing.current,
                requests=score.requests,
                failures=score.failures,
                success=round(score.success, 3),
                latency_ms=None if score.latency is None else round(score.latency * 1000),
                resting_until=timestamp(until) if until else None,
                problem=proxy.problem if proxy else None,
            )
            rows.append(row)
    return rows


async def rejections(store: Store) -> list[str]:
    """One sentence for each origin that has rejected the present cookie file."""
    if not (notes := await COOKIE_REJECTIONS.all(store)):
        return []
    mark = await SUPPLIED_MARK.get(store, "cookie_mark")
    lines = [
        f"{origin} rejected the cookies of --cookies-file ({note.sign}); if they are stale, export them again"
        for origin, note in notes.items()
        if note.mark == mark
    ]
    more = len(lines) - SHOWN_REJECTIONS
    return lines[:SHOWN_REJECTIONS] + ([f"other origins that rejected those cookies: {more:,}"] if more > 0 else [])
