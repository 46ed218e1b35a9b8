"""Crawling on behalf of callers, within an operator's ceiling. REST and MCP are two faces of this."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from syndscrapy.errors import BusyError, OptionError, StoreError, SyndscrapyError, UnknownCrawlError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.policy.urls import digest
from syndscrapy.records import Status, to_json
from syndscrapy.runtime.daemon.serving import REQUEST, ServingDaemon
from syndscrapy.runtime.daemon.supervision import cancel_hard
from syndscrapy.runtime.one_off_jobs import OneOffJobs
from syndscrapy.runtime.operations import lifecycle, listing, watches
from syndscrapy.runtime.operations.effective_options import effective_options
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import adapter_defaults, detach, open_crawl, open_resume, stored_adapter
from syndscrapy.runtime.operations.recheck import adopt_reading, claim_rechecks, open_rechecks
from syndscrapy.sandbox.patterns import use_linear_patterns
from syndscrapy.settings.receivers import receiver_name
from syndscrapy.settings.sources import from_environment
from syndscrapy.settings.state import state_directory
from syndscrapy.spiders.loading import load_adapter
from syndscrapy.store import open_catalog
from syndscrapy.store.base import Note

READY_SECONDS = 5
#: The most crawls, watches included, to which callers can add a watch.
MAX_WATCHES = 50_000


class Service:
    """What a server does for its callers. While it is entered it runs their crawls, unless workers do."""

    def __init__(
        self, options: Mapping[str, Any], state_dir: str | None, max_crawls: int, only_from: str | None = None
    ) -> None:
        use_linear_patterns()
        self.ceiling = Ceiling(from_environment() | dict(options))
        self._max_crawls = max_crawls
        self._admitting = asyncio.Lock()
        self.catalog = open_catalog(state_directory(state_dir).absolute())
        self.one_off_jobs = OneOffJobs(self.ceiling)
        self.backend = self.catalog.label
        self._daemon = None if self.catalog.has_workers else ServingDaemon(self.catalog, self.ceiling, only_from)

    async def __aenter__(self) -> Self:
        self._running = self._daemon and asyncio.create_task(self._daemon.run())
        return self

    def stop(self) -> None:
        if self._daemon:
            self._daemon.stop()

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        if self._running:
            await self._running

    async def check(self) -> None:
        """Raises `StoreError` unless a crawl could be stored now."""
        try:
            await asyncio.wait_for(self.catalog.check(), READY_SECONDS)
        except TimeoutError:
            raise StoreError(f"PostgreSQL or Redis gave no answer in {READY_SECONDS} seconds") from None

    async def status(self, crawl_id: str) -> Status:
        return self._explained(await lifecycle.status(self.catalog, crawl_id))

    async def statuses(self, unreadable: Callable[[SyndscrapyError], object], tag: str | None = None) -> list[Status]:
        return [self._explained(status) for status in await listing.statuses(self.catalog, unreadable, tag)]

    def _explained(self, status: Status) -> Status:
        """A caller cannot read the log, and would wait for ever."""
        problem = self._daemon and self._daemon.problem(status.crawl_id)
        if not problem or status.running or status.state not in ("active", "completed"):
            return status
        return replace(status, incomplete=[f"this server does not run it: {problem}", *status.incomplete])

    async def submit(
        self,
        urls: Sequence[str],
        requested: Mapping[str, Any],
        *,
        crawl_id: str | None = None,
        spider: str | None = None,
        key: str | None = None,
        front_end: str = "rest",
    ) -> Status:
        """A `key` names the crawl unless `crawl_id` does, so a repeat finds it in the store, from any server."""
        adapter = load_adapter(spider or "site", installed_only=True)
        # The crawl stores its adapter's options too, and would never be run if those were beyond the ceiling.
        options = self.ceiling.apply(requested)
        self.ceiling.apply(adapter_defaults(adapter) | options)
        facts = {"from": front_end}
        if key is not None:
            asked = to_json([urls, sorted(requested.items()), spider])
            facts |= {"key": digest(key).hex(), "body": digest(asked).hex()}
            crawl_id = crawl_id or f"crawl-{facts['key'][:20]}"
        async with self._admitting:
            with suppress(UnknownCrawlError):
                if crawl_id is not None:
                    if key is not None and await self._is_repeat(crawl_id, facts):
                        return await lifecycle.status(self.catalog, crawl_id)
                    await self._check_same_fields(crawl_id, options)
            await self._check_room(crawl_id)
            job = await open_crawl(self.catalog, urls, options, crawl_id, adapter)
            return await self._hand_over(job, [REQUEST.note(*fact) for fact in facts.items()])

    async def add_watch(
        self, url: str, requested: Mapping[str, Any], crawl_id: str | None = None, front_end: str = "rest"
    ) -> Status:
        """It does not wait for the first check."""
        options = self.ceiling.apply(requested)
        crawl_id = watches.watch_id(url, requested) if crawl_id is None else crawl_id
        try:
            await self._check_same_fields(crawl_id, options)
        except UnknownCrawlError:
            if len(await self.catalog.ids()) >= MAX_WATCHES:
                raise BusyError(f"a server keeps at most {MAX_WATCHES:,} watches; delete one first") from None
        if not options.get("seeds_only", True):
            raise OptionError("seeds_only", "cannot be off for a new watch; start a crawl to watch a whole site")
        status = await watches.add_watch(self.catalog, url, options, crawl_id)
        async with await self.catalog.open(crawl_id) as store:
            await REQUEST.put(store, "from", front_end)
        self._wake(crawl_id)
        return status

    async def edit(self, crawl_id: str, requested: Mapping[str, Any]) -> Status:
        """An option that is None goes back to the operator's value, or else to its default."""
        defaults, unset = self.ceiling.apply({}), [name for name, value in requested.items() if value is None]
        options = await self.revisions(
            crawl_id, {name: value for name, value in requested.items() if name not in unset}
        )
        await self.check_stored(crawl_id, options)
        status = await watches.edit(self.catalog, crawl_id, options | {name: defaults.get(name) for name in unset})
        self._wake(crawl_id)
        return status

    async def resume(self, crawl_id: str, requested: Mapping[str, Any], *, retry_failed: bool = False) -> Status:
        options = await self.revisions(crawl_id, requested)
        await self.check()  # or a refused resume might still have stored its options
        async with self._admitting:
            wanted = {**await self.check_stored(crawl_id, options), **options}
            is_watch = wanted.get("seeds_only") and (await self.status(crawl_id)).seed_count == 1
            if not is_watch:  # which needed no room to be added either
                await self._check_room(crawl_id)
            job = await open_resume(self.catalog, crawl_id, options, retry_failed=retry_failed, installed_only=True)
            return await self._hand_over(job)

    async def recrawl(
        self, crawl_id: str, requested: Mapping[str, Any], *, force: bool = False, limit: int | None = None
    ) -> Status:
        """Queues the checks, and does not wait for them."""
        options = await self.revisions(crawl_id, requested)
        stored = await self.check_stored(crawl_id, options)
        async with await open_rechecks(self.catalog, crawl_id, options, installed_only=True) as job:
            await claim_rechecks(
                job, limit, force=await adopt_reading(job.crawl.store, job.crawl.config, stored) or force
            )
        if self._daemon:
            self._daemon.adopted.add(crawl_id)
        self._wake(crawl_id)
        return await lifecycle.status(self.catalog, crawl_id)

    async def cancel(self, crawl_id: str, *, hard: bool = False) -> Status:
        return await (cancel_hard if hard else lifecycle.cancel)(self.catalog, crawl_id)

    async def delete(self, crawl_id: str, *, hard: bool = False) -> None:
        if hard:
            await cancel_hard(self.catalog, crawl_id)
        await lifecycle.delete(self.catalog, crawl_id)
        self._wake(crawl_id)

    async def revisions(self, crawl_id: str, requested: Mapping[str, Any]) -> dict[str, Any]:
        """The operator's defaults must not replace what a crawl has stored. It may keep its receivers, by name."""
        kept: list[str] = []
        if asked := requested.get("notify"):
            async with await self.catalog.open(crawl_id) as store:
                stored = {receiver_name(url): url for url in (await store.manifest()).options.get("notify", ())}
            kept = [stored[name] for name in asked if name in stored]
            requested = {**requested, "notify": [each for each in asked if each not in stored]}
        options = {name: value for name, value in self.ceiling.apply(requested).items() if name in requested}
        return options | {"notify": [*kept, *options["notify"]]} if kept else options

    def _wake(self, crawl_id: str) -> None:
        if self._daemon:
            self._daemon.wake(crawl_id)

    async def _hand_over(self, job: Job, notes: Sequence[Note] = ()) -> Status:
        try:
            await job.crawl.store.put_notes(notes)
        finally:
            status = await detach(job)
        self._wake(status.crawl_id)
        return status

    async def _is_repeat(self, crawl_id: str, facts: Mapping[str, str]) -> bool:
        async with await self.catalog.open(crawl_id) as store:
            earlier = await REQUEST.all(store)
        if earlier.get("key") == facts["key"] and earlier.get("body") != facts["body"]:
            raise OptionError("Idempotency-Key", f"was used for a different request, which made crawl {crawl_id!r}")
        return earlier.get("key") == facts["key"]

    async def check_stored(self, crawl_id: str, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Its options. A crawl that was started elsewhere may have privileges that callers here must not borrow."""
        async with await self.catalog.open(crawl_id) as store:
            adapter = await stored_adapter(store, installed_only=True)
            stored = (await store.manifest()).options
            untimed = {"every": None, "schedule": None}  # a new one replaces the other, and neither is a privilege
            await effective_options(self.ceiling, adapter, store, {**stored, **untimed, **options})
        return stored

    async def _check_same_fields(self, crawl_id: str, options: Mapping[str, Any]) -> None:
        """Starting a crawl again resumes it, so the pages that it has would never get new fields."""
        stored = await self.check_stored(crawl_id, options)
        differ = any(options[name] != stored.get(name) for name in ("fields", "each") if name in options)
        if differ and (await lifecycle.status(self.catalog, crawl_id)).stats.done:
            remedy = "choose another name, or edit that crawl, which reads its pages again"
            raise OptionError("crawl_id", f"a crawl named {crawl_id!r} exists, and has other fields; {remedy}")

    async def _check_room(self, crawl_id: str | None) -> None:
        if len(await self.catalog.ids()) < self._max_crawls:
            return
        active = 0
        for other in await listing.statuses(self.catalog, lambda _: None):
            if other.state == "active" and other.crawl_id != crawl_id:
                with suppress(UnknownCrawlError):
                    async with await self.catalog.open(other.crawl_id) as store:
                        is_watch = other.seed_count == 1 and (await store.manifest()).options.get("seeds_only")
                    active += not is_watch  # one whose site asks for a rest may be active for days
        if active >= self._max_crawls:
            raise BusyError(f"{active} crawls are active, and --max-crawls allows no more; wait, or pause one")
