"""Where a crawl stands, and in which ways its results are incomplete."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from syndscrapy.policy.retry import PATIENCE
from syndscrapy.records import Stats, Status
from syndscrapy.reports.fields import field_shortfalls
from syndscrapy.reports.health import count_failing, health_lines, read_receivers, read_troubles
from syndscrapy.reports.overview import read_overview
from syndscrapy.reports.proxy_scores import rejections
from syndscrapy.store.base import Manifest, Stall, Store
from syndscrapy.store.notes import CUT_VIEWS, SHORTFALLS, TRAPS, unclosed_runs

SHOWN_STALLS = SHOWN_PROBLEMS = 5
SHOWN_CAUSES = 6
SHOWN_CUTS = 20

#: Skips that leave out pages of the site itself. Those that the scope options ask for are not shortfalls.
_SKIPS = {
    "robots_denied": "forbidden by robots.txt",
    "egress_denied": "at refused addresses (see --allow-network and --allow-private-networks)",
    "action": "skipped as links that act (sign out, delete, add to basket), which --follow-actions overrides",
    "max_depth": "beyond --max-depth",
    "url_too_long": "too long to request",
    "cancelled": "dropped when the crawl was cancelled",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_counts(counts: Mapping[str, int]) -> str:
    parts = [f"{count:,} {name}" for name, count in counts.items()]
    return ", ".join(parts[:SHOWN_CAUSES]) + (", ..." if len(parts) > SHOWN_CAUSES else "")


def describe_stall(stall: Stall) -> str:
    when = (
        f" until {datetime.fromtimestamp(min(stall.until, 2**35), UTC):%Y-%m-%d %H:%M} UTC" if stall.until else " now"
    )
    return f"{stall.origin} cannot be asked{when}: {stall.reason}"


def is_budget_spent(manifest: Manifest, stats: Stats) -> bool:
    budget = manifest.options.get("max_pages")
    return budget is not None and stats.done + stats.failed >= budget


def waiting_lines(manifest: Manifest, stats: Stats, stalls: list[Stall]) -> Iterator[str]:
    spent = is_budget_spent(manifest, stats)
    why = f", as --max-pages {manifest.options['max_pages']} is reached" if spent else " yet"
    if left := stats.queued + stats.in_flight:
        yield f"{counted(left, 'URL')} not fetched{why}"
    if stats.sitemaps_queued:
        feeds = "feed" if stats.sitemaps_queued == 1 else "feeds"
        yield f"{counted(stats.sitemaps_queued, 'sitemap')} or {feeds} not read{why}"
    if stats.rechecks_queued:
        yield f"{counted(stats.rechecks_queued, 'recheck')} not finished yet"
    yield from map(describe_stall, stalls[:SHOWN_STALLS])
    if len(stalls) > SHOWN_STALLS:
        yield f"{counted(len(stalls) - SHOWN_STALLS, 'more host')} cannot be asked now"


async def problem_lines(store: Store) -> list[str]:
    """Sitemaps and feeds that were not read whole, and what components have noted."""
    problems = list((await store.sitemap_problems(SHOWN_PROBLEMS + 1)).items())
    lines = [f"{url} was not read whole: {problem}" for url, problem in problems[:SHOWN_PROBLEMS]]
    if len(problems) > SHOWN_PROBLEMS:
        lines.append("further sitemaps or feeds were not read whole")
    noted = [name for name, holds in (await SHORTFALLS.all(store)).items() if holds]
    return [*lines, *noted[:SHOWN_PROBLEMS]]


def render_lines(stats: Stats) -> list[str]:
    """The ways in which a crawl that renders may have seen less than its pages hold."""
    counts = {
        "stayed blank in the browser (see --wait-for and --wait-ms)": stats.renders_blank,
        "never matched --wait-for in the browser": stats.renders_unmatched,
        "not rendered, as renders of similar pages added nothing (see --render always)": stats.renders_spared,
        "with a 'load more' button that was not pressed (see --expand)": stats.lists_unexpanded,
        "with a list that may not be whole (see --expand-limit; 'explain' gives the cause)": stats.lists_cut_short,
    }
    return [f"{counted(count, 'page')} {phrase}" for phrase, count in counts.items() if count]


def _shortfalls(stats: Stats) -> Iterator[str]:
    if stats.failed:
        yield f"{counted(stats.failed, 'page')} failed: {list_counts(stats.failed_by_cause)}"
    for reason, phrase in _SKIPS.items():
        if count := stats.skipped_by_reason.get(reason):
            yield f"{counted(count, 'URL')} {phrase}"
    yield from field_shortfalls(stats)
    if stats.spider_errors:
        yield f"the spider raised an exception on {counted(stats.spider_errors, 'page')}"
    if stats.needs_browser:
        yield f"{counted(stats.needs_browser, 'page')} may need JavaScript to show content and links (see --browser)"
    yield from render_lines(stats)
    if stats.unreadable_documents:
        yield f"{counted(stats.unreadable_documents, 'document')} could not be read; each record's error says why"
    if stats.headers_only:
        yield f"{counted(stats.headers_only, 'file')} recorded without a body, as --content-types leaves out the type"


async def _obstacles(store: Store, stats: Stats) -> list[str]:
    lines = []
    if count := stats.failed_by_cause.get("challenge"):
        remedy = "which is never solved: ask the site's owner to let this crawler in, then resume with --retry-failed"
        lines.append(f"{counted(count, 'page')} blocked by a test for bots, {remedy}")
    if count := stats.skipped_by_reason.get("trap"):
        patterns = [*sorted(await TRAPS.all(store)), *sorted(await CUT_VIEWS.all(store))]
        more = len(patterns) - SHOWN_CUTS
        shown = ", ".join(patterns[:SHOWN_CUTS]) + (f", and {more:,} more that 'patterns' lists" if more > 0 else "")
        lines.append(f"{counted(count, 'URL')} skipped as traps, which --follow-traps overrides: {shown}")
    return lines


async def _excuses(store: Store, manifest: Manifest) -> list[str]:
    """Why a fleet's worker left the crawl alone, while nothing else has taken it up."""
    notes = await store.notes("excuse") if manifest.state == "active" else {}
    reasons = [reason for revision, reason in notes.values() if revision == manifest.revision]
    return [] if reasons and await store.is_running() else reasons


async def _unwritten(store: Store, stats: Stats) -> list[str]:
    if stats.items and await unclosed_runs(store) and not await store.is_running():
        return ["the pipelines of a run did not close, so they may lack items; run the spider again to replay those"]
    return []


async def read_status(store: Store) -> Status:
    manifest, stats = await store.manifest(), await store.stats()
    troubles, receivers = await read_troubles(store, manifest.options), await read_receivers(store, manifest.options)
    return Status(
        failing=count_failing(troubles),
        receivers=receivers,
        crawl_id=manifest.crawl_id,
        state=manifest.state,
        running=await store.is_running(),
        spider=manifest.spider,
        seeds=manifest.seeds,
        seed_count=manifest.seed_count,
        created_at=manifest.created_at,
        stats=stats,
        incomplete=[
            *waiting_lines(manifest, stats, await store.stalls(PATIENCE)),
            *await _excuses(store, manifest),
            *_shortfalls(stats),
            *await _obstacles(store, stats),
            *await problem_lines(store),
            *await _unwritten(store, stats),
            *await rejections(store),
            *health_lines(troubles, receivers, manifest.options, stats),
        ],
        **await read_overview(store, manifest),
    )
