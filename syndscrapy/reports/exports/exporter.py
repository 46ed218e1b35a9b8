"""A crawl in any format, as a stream or on disk, in flat memory. Each format is imported when it is asked for."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from syndscrapy.errors import OptionError, OutputError, StateError
from syndscrapy.reports.exports.formats import (
    CHUNK_SIZE,
    FROM_BODIES,
    MAX_CHUNK_SIZE,
    MIN_CHUNK_SIZE,
    WITH_MARKERS,
    ExportCounts,
    Format,
)
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.exports.selection import PageFilter
from syndscrapy.reports.status import counted
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Store

if TYPE_CHECKING:
    from syndscrapy.reports.corpus.updates import Updates

CHUNK_BYTES = 65_536

_NOUNS = {
    "markdown": "page",
    "warc": "response",
    "sitemap": "URL",
    "chunks": "line",
    "llms": "page",
    "llms-full": "page",
}


class Exporter:
    """One export of a crawl in one format. Make it with `of`."""

    def __init__(self, store: Store, format: Format, extras: tuple[str, ...], items: bool) -> None:
        self._store = store
        self._format = format
        self.extras = () if items else extras
        self._items = items
        self._counts = ExportCounts()
        self._chunk_size = CHUNK_SIZE
        self._updates: Updates | None = None

    @classmethod
    async def of(
        cls,
        store: Store,
        format: Format,
        options: Mapping[str, Any] | None = None,
        *,
        items: bool = False,
        since: str | None = None,
        chunk_size: int = CHUNK_SIZE,
        only: PageFilter | None = None,
    ) -> Self:
        """What cannot be exported is refused here, before the first byte. `options` are the `include_*` ones."""
        stored = (await store.manifest()).options
        kept, extras = CrawlConfig(**stored), CrawlConfig(**{**stored, **(options or {})}).extras()
        if items and format in _NOUNS:
            raise OptionError("items", f"items can be exported as jsonl, json or csv, but not as {format}")
        needs_bodies = format in FROM_BODIES or (not items and set(extras) - {"headers"})
        if needs_bodies and not kept.keeps_bodies:
            raise StateError(f"crawl {store.crawl_id!r} has --no-store-bodies, and this export is made from the bodies")
        if not MIN_CHUNK_SIZE <= chunk_size <= MAX_CHUNK_SIZE:
            raise OptionError("chunk_size", f"must be from {MIN_CHUNK_SIZE} to {MAX_CHUNK_SIZE:,} characters")
        if items and only:
            raise OptionError("items", "--distinct and --match choose among pages, and not among items")
        exporter = cls(only.applied_to(store) if only else store, format, extras, items)
        exporter._chunk_size = chunk_size
        if since is not None:
            from syndscrapy.reports.corpus.updates import Updates

            if items or format not in WITH_MARKERS:
                raise OptionError("since", "gives pages as jsonl, json or chunks; --sync keeps a folder in step")
            exporter._updates = await Updates.after(store, since, only or PageFilter())
        return exporter

    @property
    def next_cursor(self) -> str | None:
        """The `since` of the export that follows this one, if this has one."""
        return str(self._updates.next_cursor) if self._updates else None

    @property
    def written(self) -> str:
        """Such as "3 records"."""
        return counted(self._counts.count, "item" if self._items else _NOUNS.get(self._format, "record"))

    @property
    def remarks(self) -> list[str]:
        """What was left out, or may surprise."""
        if self._items and not self._counts.count:
            return ["The crawl has no items, which only an adapter or a spider yields. Its page records are separate."]
        return [f"{text[0].upper()}{text[1:]}: {count:,}" for text, count in self._counts.remarks.items()]

    async def chunks(self, *, compressed: bool = False) -> AsyncIterator[bytes]:
        """The export as one file. Markdown pages follow each other, and a sitemap must fit the protocol's limits."""
        packer = zlib.compressobj(wbits=31) if compressed and self._format != "warc" else None
        pending = bytearray()
        async for piece in self._pieces(compressed):
            pending += packer.compress(piece) if packer else piece
            if len(pending) >= CHUNK_BYTES:
                yield bytes(pending)
                pending.clear()
                await asyncio.sleep(0)
        yield bytes(pending) + (packer.flush() if packer else b"")

    async def save(self, output: Output) -> None:
        if output.path and output.is_folder:
            from syndscrapy.reports.exports.corpus import write_folder

            with output.explaining_errors():
                await write_folder(self._store, output.path.resolve(), self._counts)
        elif output.path and self._format == "sitemap" and not output.is_stream:
            await self._save_sitemap(output, output.path)
        else:
            await output.write(self.chunks(compressed=output.is_compressed))

    async def _lines(self) -> AsyncIterator[str]:
        if self._updates or self._format == "chunks":
            from syndscrapy.reports.corpus.lines import chunk_lines, update_lines

            if self._format == "chunks":
                lines = chunk_lines(self._store, self._updates, self._chunk_size, self._counts)
            elif self._updates:
                lines = update_lines(self._store, self._updates, self.extras)
            async for line in lines:
                yield line
            return
        async for rows in self._store.batches(items=self._items):
            async for line in lines_of(self._store, rows, self.extras):
                yield line
            await asyncio.sleep(0)

    def _pieces(self, compressed: bool) -> AsyncIterator[bytes]:
        match self._format:
            case "csv":
                from syndscrapy.reports.exports.table import csv_chunks

                return csv_chunks(self._lines(), self.extras, self._counts, items=self._items)
            case "warc":
                from syndscrapy.reports.exports.warc import warc_chunks

                return warc_chunks(self._store, self._counts, compressed=compressed)
            case "markdown":
                from syndscrapy.reports.exports.corpus import documents

                return (text + b"\n" async for _, _, text in documents(self._store, self._counts))
            case "llms" | "llms-full":
                from syndscrapy.reports.corpus.llms import llms_text

                return llms_text(self._store, self._counts, full=self._format == "llms-full")
            case "sitemap":
                return self._one_sitemap()
        return self._json()

    async def _json(self) -> AsyncIterator[bytes]:
        is_array, counts = self._format == "json", self._counts
        async for line in self._lines():
            yield (f"{',' if counts.count else '['}\n{line}" if is_array else f"{line}\n").encode()
            counts.count += 1
        if is_array:
            yield b"\n]\n" if counts.count else b"[]\n"

    async def _one_sitemap(self) -> AsyncIterator[bytes]:
        from syndscrapy.reports.exports.sitemap import Sitemap

        async for part, is_last in Sitemap(self._store, self._counts).parts():
            if not is_last:
                raise OutputError("the sitemap is too large for one file; with --output sitemap.xml it is split")
            yield part

    async def _save_sitemap(self, output: Output, path: Path) -> None:
        """Past the limits, `path` is an index of numbered files beside it. It is replaced last."""
        from syndscrapy.reports.exports.sitemap import Sitemap

        sitemap, names = Sitemap(self._store, self._counts), list[str]()
        stem, dot, suffixes = path.name.partition(".")

        def packed(data: bytes) -> bytes:
            return zlib.compress(data, wbits=31) if output.is_compressed else data

        with output.open() as first, ExitStack() as others:
            async for part, is_last in sitemap.parts():
                if is_last and not names:
                    first.write(packed(part))
                    return
                names.append(f"{stem}-{len(names) + 1}{dot}{suffixes}")
                others.enter_context(replace(output, path=path.with_name(names[-1])).open()).write(packed(part))
            first.write(packed(sitemap.index(names)))
            self._counts.remarks["files that the sitemap index names, to be served from the site's root"] = len(names)
