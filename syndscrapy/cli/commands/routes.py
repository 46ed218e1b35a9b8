"""The `routes` command."""

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.options import crawl_id_argument
from syndscrapy.cli.terminal import emit_json, emit_table, say
from syndscrapy.records import to_json
from syndscrapy.reports.proxy_scores import RouteScore, read_routes

_HEADINGS = ("ORIGIN", "ROUTE", "REQUESTS", "FAILURES", "SUCCESS", "LATENCY", "STATE")


def _cells(row: RouteScore) -> tuple[str, ...]:
    state = f"resting until {row.resting_until}" if row.resting_until else "current" if row.current else ""
    latency = "-" if row.latency_ms is None else f"{row.latency_ms:,} ms"
    counts = f"{row.requests:,}", f"{row.failures:,}", f"{row.success:.0%}"
    return row.origin, row.route, *counts, latency, "; ".join(filter(None, (state, row.problem)))


@command("routes")
@crawl_id_argument
async def routes(call: Call, crawl_id: str) -> None:
    """Show how each proxy, and the direct route, has served each origin.

    \b
    Example:
      syndscrapy routes shop --json
    """
    async with await call.catalog.open(crawl_id) as store:
        rows = await read_routes(store)
    if call.json:
        emit_json(to_json(rows))
    elif rows:
        emit_table(_HEADINGS, *map(_cells, rows))
    else:
        say(f"Crawl {crawl_id} has scored no route: that takes --proxy or --proxy-file.")
