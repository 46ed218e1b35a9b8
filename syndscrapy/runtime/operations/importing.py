"""Making watches of those in another monitor's file. Nothing is fetched."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from syndscrapy.alerts.notifications import check_receivers
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.extract.fields.reader import check_fields
from syndscrapy.inputs.watch_files.draft import Draft
from syndscrapy.inputs.watch_files.reader import read_watch_file
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.policy.urls import digest
from syndscrapy.runtime.operations.watches import add_watch
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import from_environment
from syndscrapy.store.base import Catalog

#: Gives the options that a watch is stored with, or raises `OptionError` for one that it may not have.
Admit = Callable[[Mapping[str, Any]], Mapping[str, Any]]


@dataclass(frozen=True)
class ImportedWatch:
    """What became of one watch in an imported file."""

    #: None if it could not be made.
    crawl_id: str | None
    title: str
    url: str | None
    #: `added`, `exists` or `skipped`.
    result: str
    #: Each setting that did not carry over, and why.
    lost: list[str]
    #: It was added with no receiver and no webhook.
    is_silent: bool = False


def _read(source: bytes | str | os.PathLike[str]) -> list[Draft]:
    name = "the file" if isinstance(source, bytes) else os.fspath(source)
    try:
        with BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser().open("rb") as file:
            return read_watch_file(file)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror or error}") from None
    except UsageError as error:
        raise UsageError(f"cannot import {name}: {error}; nothing was added") from None


def _crawl_id(draft: Draft, url: str) -> str:
    """The same in each import, so that a second adds only what is new."""
    words = re.findall("[a-z0-9]+", (draft.options.get("title") or url.partition("://")[2]).lower())
    return f"{'-'.join(words)[:40].rstrip('-') or 'watch'}-{digest(f'{draft.key} {url}').hex()[:8]}"


def _admitted(draft: Draft, given: Mapping[str, Any], admit: Admit) -> Mapping[str, Any]:
    while True:
        try:
            options = admit(draft.options | dict(given))
            check_fields(CrawlConfig(**{"offers": True, **options}))
        except OptionError as error:
            if error.option in given or error.option not in draft.options:
                raise
            del draft.options[error.option]
            draft.lose(error.option, error.problem)
        else:
            return options


async def import_watches(
    catalog: Catalog, source: bytes | str | os.PathLike[str], given: Mapping[str, Any], admit: Admit = dict
) -> list[ImportedWatch]:
    """The options that are `given` go to every watch. If storing fails, the watches made so far are removed."""
    check_receivers((config := CrawlConfig(**from_environment() | dict(given))).notify, config)
    results, made = [], []
    known = {crawl_id.rpartition("-")[2]: crawl_id for crawl_id in await catalog.ids()}
    try:
        for draft in await asyncio.to_thread(_read, source):
            title = re.sub(r"(?<=://)[^/@]*@", "", draft.name)[:200]
            try:
                (url,) = parse_seeds([draft.url]).urls
            except UsageError as error:
                lost = [f"url: {error}"] if draft.url or not draft.lost else draft.lost
                results.append(ImportedWatch(None, title, None, "skipped", lost))
                continue
            crawl_id = _crawl_id(draft, url)
            if earlier := known.get(mark := crawl_id.rpartition("-")[2]):
                results.append(ImportedWatch(earlier, title, url, "exists", []))
                continue
            options = _admitted(draft, given, admit)
            status = await add_watch(
                catalog, draft.url, options, crawl_id, paused=draft.is_paused, checks_receivers=False
            )
            made.append(known.setdefault(mark, crawl_id))
            results.append(ImportedWatch(crawl_id, title, url, "added", draft.lost, not status.receivers))
            await asyncio.sleep(0)
    except Exception:
        for crawl_id in made:
            await catalog.delete(crawl_id)
        raise
    return results
