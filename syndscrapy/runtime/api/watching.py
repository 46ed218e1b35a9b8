"""The methods for watches, which a local crawler and a fleet's client share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from syndscrapy.errors import SyndscrapyError
from syndscrapy.records import CrawlChange, Status
from syndscrapy.runtime.daemon.watching import Watch
from syndscrapy.runtime.operations import lifecycle, listing, watches
from syndscrapy.runtime.operations.all_changes import ChangeSearch, all_changes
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

    async def watch(
        self, crawl_id: str | None = None, *, on_change: Callable[[CrawlChange], object] = id, once: bool = False
    ) -> None:
        """Keep one crawl or all on schedule, until cancelled. With `once`, until nothing is due."""
        await Watch(self._catalog, crawl_id, on_change).run(once=once)

    async def delete(self, crawl_id: str) -> None:
        """Remove a crawl and all that it stored."""
        await lifecycle.delete(self._catalog, crawl_id)
