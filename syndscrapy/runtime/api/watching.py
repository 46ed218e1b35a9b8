"""The methods for watches, which a local crawler and a fleet's client share."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from syndscrapy.errors import SyndscrapyError
from syndscrapy.records import CrawlChange, Explanation, ReceiverStatus, Status
from syndscrapy.reports.explain import explain
from syndscrapy.runtime.daemon.watching import Watch
from syndscrapy.runtime.operations import lifecycle, listing, watches
from syndscrapy.runtime.operations.alerting import send_test_alert
from syndscrapy.runtime.operations.all_changes import ChangeSearch, all_changes
from syndscrapy.runtime.operations.importing import ImportedWatch, import_watches
from syndscrapy.settings.config import CrawlConfig, check_name
from syndscrapy.store.base import Catalog


def _warn(error: SyndscrapyError) -> None:
    logging.getLogger("syndscrapy").warning("A crawl is left out: %s", error)


class WatchMethods(ABC):
    """Adding, editing, listing and running watches."""

    _catalog: Catalog

    @abstractmethod
    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]: ...

    async def add(self, url: str, *, crawl_id: str | None = None, **options: Any) -> Status:
        """Watch one page. It is first fetched by `watch`, a server or a worker."""
        return await watches.add_watch(self._catalog, url, self._options(options), crawl_id)

    async def edit(self, crawl_id: str, **options: Any) -> Status:
        """Change a crawl's stored options, without fetching. None gives an option its default again."""
        unset = {name: None for name, value in options.items() if value is None}
        for name in unset:
            check_name(name)
        given = CrawlConfig(**{name: value for name, value in options.items() if name not in unset}).given()
        return await watches.edit(self._catalog, crawl_id, given | unset)

    async def import_watches(self, file: str | os.PathLike[str] | bytes, **options: Any) -> list[ImportedWatch]:
        """Add the watches in a changedetection.io backup or urlwatch's `urls.yaml`, without fetching."""
        return await import_watches(self._catalog, file, self._options(options))

    async def test_alert(self, crawl_id: str | None = None, **options: Any) -> list[ReceiverStatus]:
        """Send a test to a crawl's receivers, or to those in `notify` and `webhook`. Each has `error`, or None."""
        return await send_test_alert(self._catalog, crawl_id, self._options(options))

    async def options(self, crawl_id: str) -> dict[str, Any]:
        """A crawl's stored options, without those that may hold a secret."""
        return await watches.stored_options(self._catalog, crawl_id)

    async def statuses(self, *, tag: str | None = None) -> list[Status]:
        """Of all crawls, oldest first."""
        return await listing.statuses(self._catalog, _warn, tag)

    async def changes(
        self, *, tag: str | None = None, grouped: bool = False, everything: bool = False
    ) -> list[CrawlChange]:
        """Of all crawls, oldest first."""
        search = ChangeSearch(tag=tag, grouped=grouped, everything=everything)
        return (await all_changes(self._catalog, search, _warn))[0]

    async def explain(self, crawl_id: str, url: str) -> Explanation:
        """Why a URL was fetched or was not, and why each of its latest changes did or did not alert."""
        async with await self._catalog.open(crawl_id) as store:
            return await explain(store, url)

    async def watch(
        self, crawl_id: str | None = None, *, on_change: Callable[[CrawlChange], object] = id, once: bool = False
    ) -> None:
        """Keep one crawl or all on schedule, until cancelled. With `once`, until nothing is due."""
        await Watch(self._catalog, crawl_id, on_change).run(once=once)

    async def delete(self, crawl_id: str) -> None:
        """Remove a crawl and all that it stored."""
        await lifecycle.delete(self._catalog, crawl_id)
