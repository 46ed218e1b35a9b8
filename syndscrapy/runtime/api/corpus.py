"""The Python calls that read a stored crawl as a corpus, on this machine or in a fleet."""

import os
from pathlib import Path
from typing import Any

from syndscrapy.reports.corpus.find import DEFAULT_HITS, PageHit, find
from syndscrapy.reports.corpus.sync import SyncReport, sync_folder
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.formats import CHUNK_SIZE, Format
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.exports.selection import PageFilter
from syndscrapy.store.base import Catalog


class CorpusCalls:
    """A base class with `find`, `export` and `sync`, for whatever holds a catalog of crawls."""

    _catalog: Catalog

    async def find(self, crawl_id: str, words: str, *, limit: int = DEFAULT_HITS, offset: int = 0) -> list[PageHit]:
        """The stored pages that have all of `words`, best first."""
        async with await self._catalog.open(crawl_id) as store:
            return await find(store, words, limit, offset)

    async def export(
        self,
        crawl_id: str,
        output: str | os.PathLike[str],
        *,
        format: Format | None = None,
        since: str | int | None = None,
        chunk_size: int = CHUNK_SIZE,
        items: bool = False,
        distinct: bool = False,
        match: str | None = None,
        **options: Any,
    ) -> str | None:
        """Write a file or a folder. With `since`, returns the cursor to give next time."""
        target, cursor = Output.to(output, format), None if since is None else str(since)
        async with await self._catalog.open(crawl_id) as store:
            exporter = await Exporter.of(
                store,
                target.format,
                options,
                items=items,
                since=cursor,
                chunk_size=chunk_size,
                only=PageFilter(distinct, match),
            )
            await exporter.save(target)
            return exporter.next_cursor

    async def sync(
        self, crawl_id: str, folder: str | os.PathLike[str], *, distinct: bool = False, match: str | None = None
    ) -> SyncReport:
        """Keep a folder of Markdown files in step, writing and removing only what changed."""
        async with await self._catalog.open(crawl_id) as store:
            only = PageFilter(distinct, match)
            return await sync_folder(store, Path(folder), only.keeps, only.label)
