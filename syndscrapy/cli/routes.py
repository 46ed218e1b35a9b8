"""The `routes` command."""

from syndscrapy.cli.managing import crawl_id_argument
from syndscrapy.cli.options import Call, command
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import to_json
from syndscrapy.reports.routes import RouteScore, read_routes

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
        table = [_HEADINGS, *map(_cells, rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        emit(*("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table))
    else:
        say(f"Crawl {crawl_id} has scored no route: that takes --proxy or --proxy-file.")


COMMANDS = (routes,)
