"""Why a URL was fetched, is waiting, was skipped, or is unknown."""

from collections.abc import Iterator

from syndscrapy.policy.retry import PATIENCE
from syndscrapy.policy.robots import RobotsRules
from syndscrapy.policy.scope import Scope, trimmer
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import Explanation, Page
from syndscrapy.reports.health import alert_lines
from syndscrapy.reports.history import url_meant
from syndscrapy.reports.monitoring import monitoring_lines
from syndscrapy.reports.rendering import rendering_lines
from syndscrapy.reports.status import describe_stall, is_budget_spent
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import KnownUrl, Store
from syndscrapy.store.notes import ROBOTS, ROOTS

#: Of a longer path of links, only the end is given.
LONGEST_PATH = 100


async def explain(store: Store, text: str) -> Explanation:
    (url,) = parse_seeds([await url_meant(store, text)]).urls
    manifest = await store.manifest()
    config = CrawlConfig(**manifest.options)
    known = await store.lookup(url_key(trimmer(config.drop_params)(url), config.merge_trailing_slash), url)
    if not known:
        reasons = ["no seed, and no link on a page that the crawl has read, leads to it"]
        roots = [*await store.seeds(), *await ROOTS.all(store)]
        if roots and (skip := Scope(config, roots).refusal(url)):
            reasons.append(f"it would be skipped: {skip.detail}")
        return Explanation(url, "unseen", reasons + await _robots_line(store, config, url))
    reasons = [*_provenance(url, known), *await _path(store, config, known)]
    if known.page:
        refused = known.page.error and known.page.error.code == "robots_denied"
        line = await _robots_line(store, config, known.page.final_url) if refused else []
        return Explanation(
            url,
            "fetched",
            [
                *_outcome(known.page),
                *await rendering_lines(store, known.page),
                *line,
                *reasons,
                *await monitoring_lines(store, config, known),
                *await alert_lines(store, config, known.page.url),
            ],
        )
    if known.skip:
        line = await _robots_line(store, config, known.url) if known.skip.reason == "robots_denied" else []
        return Explanation(url, "skipped", [known.skip.detail, *line, *reasons])
    origin = origin_of(known.target or known.url)
    waits = [describe_stall(stall) for stall in await store.stalls(PATIENCE) if stall.origin == origin]
    if known.stage == "in_flight":
        waits = ["it is being fetched now"]
    elif is_budget_spent(manifest, await store.stats()):
        waits.append(f"--max-pages {config.max_pages} was reached before its turn")
    elif not await store.is_running():
        waits.append("the crawl is not running; 'syndscrapy resume' or 'watch' carries on")
    return Explanation(url, "queued", (waits or ["it is waiting for its turn"]) + reasons)


def _provenance(url: str, known: KnownUrl) -> Iterator[str]:
    if url != known.url:
        hops = [hop.url for hop in known.page.redirects[1:]] if known.page else []
        reached = url in hops or (known.target and url_key(known.target, True) == url_key(url, True))
        yield f"it was reached by a redirect from {known.url}" if reached else f"it is the same page as {known.url}"
    if known.parent_url:
        yield f"linked from {known.parent_url}, at depth {known.depth}"
    else:
        yield "it is a seed" if url == known.url else f"{known.url} is a seed"
    if known.retries:
        yield f"retries: {known.retries}"


async def _path(store: Store, config: CrawlConfig, known: KnownUrl) -> list[str]:
    """The shortest way there from a seed."""
    steps, parent = {known.url: known.url}, known.parent_url
    while parent and parent not in steps and len(steps) < LONGEST_PATH:
        before = await store.lookup(url_key(parent, config.merge_trailing_slash), parent)
        end = before.page.final_url if before and before.page else parent
        steps[parent] = parent if end == parent else f"{parent} (redirects to {end})"
        parent = before.parent_url if before else None
    path = " -> ".join(reversed(steps.values()))
    return [f"path of links: {'... -> ' if parent else ''}{path}"] if known.parent_url else []


def _outcome(page: Page) -> Iterator[str]:
    yield f"{page.outcome}{f', HTTP {page.status}' if page.status else ''}, at {page.fetched_at}"
    if page.error:
        yield f"{page.error.code}: {page.error.message}"
    if page.redirects:
        yield " -> ".join([*(f"{hop.url} ({hop.status})" for hop in page.redirects), page.final_url])
    if page.outcome == "duplicate":
        yield f"{page.final_url} has its own record"
    if page.duplicate_of:
        yield f"it is a copy of {page.duplicate_of}"
    if page.soft_404:
        yield "it says that it does not exist (a soft 404)"
    route = "directly" if page.route == "direct" else f"through the proxy {page.route}"
    yield f"route: requested {route}, {'by plain HTTP' if page.engine == 'http' else 'and rendered in a browser'}"


async def _robots_line(store: Store, config: CrawlConfig, url: str) -> list[str]:
    origin = origin_of(url)
    stored = await ROBOTS.get(store, origin)
    line = stored and not config.ignore_robots and RobotsRules(stored.text, config.user_agent).forbidding_line(url)
    return [f"robots.txt line {line[0]}: {line[1]}"] if line else []
