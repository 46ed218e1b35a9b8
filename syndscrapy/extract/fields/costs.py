"""Keeping other people's selectors from stalling a server or a worker. A short one can take years on a small page."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from cachetools import LRUCache

from syndscrapy.errors import TooCostlyError
from syndscrapy.extract.fields.reader import matcher_of
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import Document
from syndscrapy.sandbox.patterns import is_serving
from syndscrapy.sandbox.process import SandboxProcess
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import FieldSpec, Schema, schema_of
from syndscrapy.settings.selectors import json_selector

#: The CPU time that selectors get on one page, parsing included.
BASE_SECONDS, SECONDS_PER_MIB, MAX_SECONDS = 0.25, 4.0, 10.0
#: Selectors that overran on this many pages in a row get only a share of it, until they meet a page in time.
STRIKES, SHARE = 3, 0.1

_REMEMBERED = 256
#: A few of these cost less than the parse.
_PLAIN, _FEW = re.compile(r"[\w.#-]{0,100}|(?:#[\w-]{1,100} )?\$(?:\.\w+|\[\d+\]){0,20}"), 20

_sandbox = SandboxProcess(
    __name__, *(f"syndscrapy.extract.{name}" for name in ("html.xpath", "data.json_path", "data.feeds"))
)
_strikes = LRUCache[int, int](_REMEMBERED)


def _find_all(parse: Callable[[], Document | File], schema: Schema, selectors: Sequence[str]) -> None:
    matcher = matcher_of(parse())
    for text in selectors:
        with suppress(ValueError):  # the real reading reports a failing selector
            matcher.find(FieldSpec("", "json_path" if json_selector(text) else "css", text))
    with suppress(ValueError):
        for container in matcher.containers(schema.each) if schema.each else [None]:
            for spec in schema.fields:
                with suppress(ValueError):
                    matcher.find(spec, container)


def _check(parse: Callable[[], Document | File], size: int, selectors: Sequence[str], schema: Schema) -> None:
    written = [*selectors, *(spec.selector for spec in schema.fields)]
    if not schema.each and len(written) <= _FEW and all(map(_PLAIN.fullmatch, written)):
        return
    key = hash((schema, *selectors))
    strikes = _strikes.pop(key, 0)
    seconds = min(BASE_SECONDS + SECONDS_PER_MIB * size / 2**20, MAX_SECONDS) * (SHARE if strikes >= STRIKES else 1)
    if not _sandbox.ends_within(seconds, partial(_find_all, parse, schema, selectors)):
        _strikes[key] = strikes + 1
        raise TooCostlyError(f"the selectors need more than {seconds:.2f} seconds on this page; use simpler ones")


def check_selectors(document: Document, selectors: Sequence[str], schema: Schema | None = None) -> None:
    """Raises `TooCostlyError` unless they can be run on this page in time. A user's own process is not limited."""
    if is_serving():
        parse = partial(Document, document.html, "http://page.invalid/", "utf-8")
        _check(parse, len(document.html), selectors, schema or Schema(()))


def check_file_selectors(file: File, selectors: Sequence[str], schema: Schema | None = None) -> None:
    """The same, for JSON and XML."""
    if is_serving():
        _check(partial(File, file.body, file.media, file.url, None), len(file.body), selectors, schema or Schema(()))


def check_costs(document: Document, config: CrawlConfig) -> None:
    """As `check_selectors`, for all of a crawl's."""
    css = [*filter(None, [config.wait_for]), *config.watch_selector, *config.ignore_selector]
    check_selectors(document, css, schema_of(config.fields, config.each) if config.fields else None)
