"""An open crawl: its store, options and scope. Starting and resuming are written here once, for every front end."""

import logging
import re
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from syndscrapy.core.capacity import Capacity
from syndscrapy.core.supplied import read_supplied
from syndscrapy.errors import OptionError, StateError, UsageError
from syndscrapy.extract.fields.reader import check_fields
from syndscrapy.extract.sitemaps.reader import Listed
from syndscrapy.frontier import open_frontier
from syndscrapy.frontier.base import Entry, Frontier
from syndscrapy.frontier.host_limiter import HostLimiter, host_limiter_for
from syndscrapy.policy.scope import Scope
from syndscrapy.policy.seeds import Seeds
from syndscrapy.policy.urls import digest, hostname_of, origin_of, url_key
from syndscrapy.records import to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog, Manifest, Note, Store, check_crawl_id
from syndscrapy.store.notes import LOGINS, ROOTS, NoteKind

logger = logging.getLogger("syndscrapy")

#: The options that decide which URLs are skipped.
_JUDGING = {
    *("scope", "include", "exclude", "keywords", "max_depth", "ignore_robots", "user_agent"),
    *("allow_private_networks", "allow_network", "only_network", "follow_traps"),
    *("follow_actions", "obey_nofollow", "forgotten"),
}
#: A digest of those options, as they were when the URLs were last judged.
_JUDGED = NoteKind[str]("mark")

#: Turns a crawl's stored options into those that one worker runs it with, or raises. The result is never stored.
EffectiveOptions = Callable[[Mapping[str, Any]], Awaitable[Mapping[str, Any]]]


@dataclass(frozen=True)
class Plan:
    """A crawl as it was asked for."""

    spider: str
    seeds: Seeds = field(default_factory=Seeds)
    crawl_id: str | None = None
    #: Options that outrank the stored ones, and options that only fill their gaps.
    given: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: Off, each seed is fetched for itself, and nothing else is.
    follows_links: bool = True


def is_lone(manifest: Manifest, config: CrawlConfig) -> bool:
    """Whether the crawl is of one page."""
    return manifest.seed_count == 1 and (config.seeds_only or config.max_depth == 0 or config.max_pages == 1)


class Crawl:
    """An open crawl: its store, frontier, options and scope. Its holder is one of its workers until `close`."""

    config: CrawlConfig
    scope: Scope
    frontier: Frontier
    host_limiter: HostLimiter
    #: The origins that may be sent the user's headers, and the Authorization headers that seeds carried.
    seed_origins: set[str]
    logins: dict[str, str]
    #: Whether it is a crawl of one page.
    is_lone: bool

    def __init__(
        self,
        store: Store,
        *,
        follows_links: bool = True,
        terms: EffectiveOptions | None = None,
        capacity: Capacity | None = None,
    ) -> None:
        self.store = store
        self._terms = terms
        #: The slots that it shares with the other crawls of a fleet's worker.
        self.capacity = capacity
        self._follows_links = follows_links
        self.entry = lru_cache(maxsize=32_768)(self._entry)
        #: A robots.txt that was stored before this time is fetched again.
        self.fresh_after = 0.0
        #: If set, it is given the pages that sitemaps list, and neither those nor links are followed.
        self.on_listed: Callable[[list[Listed]], None] | None = None
        #: When it can next send a request, while it has none in flight and must wait. Otherwise 0.
        self.idle_until = 0.0
        #: When the longest rest that a host has asked of this run ends.
        self.rest_until = 0.0
        #: How much shorter than usual a fixed interval is that starts afresh with this run.
        self.seconds_early = 0.0
        self._revision = -1
        self._roots: set[str] = set()

    @property
    def id(self) -> str:
        return self.store.crawl_id

    @property
    def follows_links(self) -> bool:
        return self._follows_links and not self.config.seeds_only

    @property
    def discovers(self) -> bool:
        return self.follows_links and self.config.sitemap_discovery and self.config.max_depth != 0

    @property
    def is_signed_in(self) -> bool:
        return bool(self.logins) or self.config.has_credentials

    def key(self, url: str) -> bytes:
        return (
            url_key(self.scope.trimmed(url), self.config.merge_trailing_slash) if self._follows_links else digest(url)
        )

    def _entry(self, url: str) -> Entry:
        trimmed = self.scope.trimmed(url)
        return Entry(self.key(url), trimmed, self.scope.refusal(trimmed), written=None if trimmed == url else url)

    async def _load(self) -> list[str]:
        manifest = await self.store.manifest()
        seeds = manifest.seeds if len(manifest.seeds) == manifest.seed_count else await self.store.seeds()
        self._revision = manifest.revision
        self._roots |= set(await ROOTS.all(self.store))
        self._stored = CrawlConfig(**manifest.options)
        self.config = CrawlConfig(**await self._terms(manifest.options)) if self._terms else self._stored
        self.scope = Scope(self.config, [*seeds, *self._roots])
        self.is_lone = is_lone(manifest, self.config)
        self.entry.cache_clear()
        origins = set(map(origin_of, seeds))
        self.seed_origins = origins | {origin.replace("http://", "https://", 1) for origin in origins}
        self.logins = await LOGINS.all(self.store)
        return seeds

    async def join(self) -> None:
        seeds = await self._load()
        self.frontier = await open_frontier(self.store, self.config)
        self.host_limiter = host_limiter_for(self.store)
        try:
            if not await _JUDGED.get(self.store, "judged"):
                await self.frontier.add([Entry(self.key(url), url) for url in seeds], notes=[self._judged()])
            await self.reconsider()
        except BaseException:
            await self.frontier.close()
            raise

    async def refresh(self, revision: int) -> None:
        """Take in what another worker has changed."""
        if revision != self._revision:
            await self._load()
            self.frontier.config = self.config

    def widen(self, root: str) -> Note | None:
        """Let a seed's destination join the scope. The note, if any, is to be stored and followed by `announce`."""
        if not self.scope.widen(root):
            return None
        self._roots.add(root)
        self.entry.cache_clear()
        return ROOTS.note(root, True)

    async def announce(self) -> None:
        if await self.store.revise() == self._revision + 1:
            self._revision += 1

    def _judged(self) -> Note:
        # Of the stored options, so that workers with different ceilings do not undo each other's judgement for ever.
        options = self._stored.model_dump(mode="json", include=_JUDGING)
        return _JUDGED.note("judged", digest(to_json([options, len(self._roots)])).hex())

    def ask_to_reconsider(self) -> Note:
        """Once this note is stored, skipped URLs get another turn before the crawl ends."""
        return _JUDGED.note("judged", "outdated")

    async def reconsider(self, *, force: bool = False) -> bool:
        """If the rules have changed since URLs were queued or skipped, apply the new ones to them."""
        mark = self._judged()
        if not force and await _JUDGED.get(self.store, "judged") == mark.value:
            return False
        await self.frontier.reconsider(self.scope.refusal)
        await self.store.put_notes([mark])
        return True

    async def leave(self) -> None:
        """Stop being one of its workers. The store stays open."""
        await self.host_limiter.close()
        await self.frontier.close()

    async def close(self) -> None:
        await self.leave()
        await self.store.close()


def _new_id(plan: Plan) -> str:
    name = hostname_of(plan.seeds.urls[0]).removeprefix("www.") if plan.seeds.urls else plan.spider
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', name)[:60].strip('.-') or 'crawl'}-{secrets.token_hex(3)}"


@asynccontextmanager
async def _closed_on_error(resource: Store | Crawl) -> AsyncIterator[None]:
    try:
        yield
    except BaseException:
        await resource.close()
        raise


async def start_crawl(catalog: Catalog, plan: Plan, *, retry_failed: bool = False) -> Crawl:
    """Create the crawl, or resume the one with this ID if its seeds and spider are the same."""
    config = CrawlConfig(**{**plan.defaults, **plan.given})
    check_fields(config)
    Scope(config, plan.seeds.urls)  # its errors must come before anything is stored
    supplied = read_supplied(config)
    crawl_id = _new_id(plan) if plan.crawl_id is None else check_crawl_id(plan.crawl_id)
    store = await catalog.create(crawl_id, plan.spider, plan.seeds.urls, config.given())
    async with _closed_on_error(store):
        manifest = await store.manifest()
        if manifest.spider != plan.spider:
            raise UsageError(f"crawl {crawl_id!r} belongs to the spider {manifest.spider!r}; choose another crawl ID")
        if set(await store.seeds()) != set(plan.seeds.urls):
            raise UsageError(
                f"crawl {crawl_id!r} exists with other seeds ({', '.join(manifest.seeds[:2])}); "
                f"choose another crawl ID, or remove it with 'syndscrapy delete {crawl_id}'"
            )
        await store.put_notes([LOGINS.note(*login) for login in plan.seeds.logins.items()])
    return await resume_crawl(store, plan, retry_failed=retry_failed, supplied=supplied)


async def _warn_of_older_records(store: Store, stored: CrawlConfig, config: CrawlConfig) -> None:
    if (config.fields, config.each) != (stored.fields, stored.each) and (await store.stats()).done:
        logger.warning(
            "The pages that crawl %r already has were read with other fields or none, and their records stay so. "
            "'syndscrapy recrawl %s --force' reads them again; or choose another crawl ID.",
            store.crawl_id,
            store.crawl_id,
        )


async def revise_options(
    store: Store, manifest: Manifest, plan: Plan, supplied: list[Note] | None = None, unset: Collection[str] = ()
) -> CrawlConfig:
    """Check the plan's options together with the stored ones, and store them. Those in `unset` are dropped."""
    kept = {name: value for name, value in manifest.options.items() if name not in unset}
    for name, rival in (("every", "schedule"), ("schedule", "every")):  # a new one takes the other's place
        if plan.given.get(name):
            kept.pop(rival, None)
    stored = CrawlConfig(**manifest.options)
    config = CrawlConfig(**{**plan.defaults, **kept, **plan.given})
    if config.merge_trailing_slash != stored.merge_trailing_slash:
        raise OptionError("merge_trailing_slash", "cannot change once a crawl has begun")
    check_fields(config)
    if supplied is None:  # a file is read again only if it is named again
        supplied = read_supplied(config, manifest.options.keys() - plan.given.keys())
    if supplied or config.given() != stored.given():
        Scope(config, await store.seeds())
        await store.put_notes(supplied)
        await store.revise(config.given())
    return config


async def resume_crawl(
    store: Store, plan: Plan, *, retry_failed: bool = False, reopen: bool = True, supplied: list[Note] | None = None
) -> Crawl:
    """Takes over `store`, and closes it on failure. Without `reopen`, the crawl's state stays as it is."""
    crawl = Crawl(store, follows_links=plan.follows_links)
    async with _closed_on_error(store):
        manifest = await store.manifest()
        if manifest.state == "cancelled":
            raise StateError(f"crawl {store.crawl_id!r} was cancelled, which is final; its pages can still be exported")
        config = await revise_options(store, manifest, plan, supplied)
        if reopen:
            await _warn_of_older_records(store, CrawlConfig(**manifest.options), config)
        await crawl.join()
    async with _closed_on_error(crawl):
        if retry_failed or manifest.state == "failed":
            crawl.fresh_after = time.time()
            await crawl.frontier.retry_failed()
        if manifest.state == "failed":
            await crawl.reconsider(force=True)
        if reopen:  # last, so that a resume which fails leaves the state as it was
            await store.set_state("active", only_from=("paused", "completed", "failed"))
    return crawl
