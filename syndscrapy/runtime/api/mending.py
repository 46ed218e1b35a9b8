"""The Python calls that show what a stored crawl left out, and that remove pages from it."""

from syndscrapy.reports.patterns import UrlFamily, read_patterns
from syndscrapy.runtime.api.results import Records
from syndscrapy.runtime.operations.forgetting import Forgotten, forget
from syndscrapy.store.base import Catalog, PendingUrl


class MendingCalls:
    """A base class with `patterns`, `skipped` and `forget`, for whatever holds a catalog of crawls."""

    _catalog: Catalog

    async def patterns(self, crawl_id: str) -> list[UrlFamily]:
        """The crawl's families of URLs, largest first."""
        async with await self._catalog.open(crawl_id) as store:
            return await read_patterns(store)

    def skipped(self, crawl_id: str, *, reason: str | None = None) -> Records[PendingUrl]:
        """The URLs that were not fetched, each with its reason."""

        async def read(cursor: int) -> tuple[int, list[PendingUrl]]:
            async with await self._catalog.open(crawl_id) as store:
                urls = await store.pending(cursor, reason=reason, only_skipped=True)
                return urls[-1].cursor if urls else cursor, urls

        return Records(read)

    async def forget(self, crawl_id: str, match: str, *, dry_run: bool = False) -> Forgotten:
        """Remove the pages in whose URL the regular expression is found, and keep them from coming back."""
        return await forget(self._catalog, crawl_id, match, dry_run=dry_run)
