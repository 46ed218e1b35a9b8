"""Keeping other people's selectors from stalling a server or a worker. A short one can take years on a small page."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cachetools import LRUCache

from syndscrapy.errors import TooCostlyError
from syndscrapy.extract.fields.matching import Matcher
from syndscrapy.extract.html.document import Document
from syndscrapy.sandbox.patterns import is_serving
from syndscrapy.sandbox.process import SandboxProcess
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import Schema, schema_of

#: The CPU time that selectors get on one page, parsing included.
BASE_SECONDS, SECONDS_PER_MIB, MAX_SECONDS = 0.25, 4.0, 10.0
#: Selectors that overran on this many pages in a row get only a share of it, until they meet a page in time.
STRIKES, SHARE = 3, 0.1

_REMEMBERED = 256
#: A few of these cost less than the parse.
_PLAIN, _FEW = re.compile(r"[\w.#-]{0,100}"), 20

_sandbox = SandboxProcess(__name__, "syndscrapy.extract.html.xpath")
_strikes = LRUCache[int, int](_REMEMBERED)


def _find_all(html: bytes, schema: Schema, css: Sequence[str]) -> None:
    matcher = Matcher(document := Document(html, "http://page.invalid/", "utf-8"))
    for selector in css:
        document.tree.css(selector)
    with suppress(ValueError):  # the real reading reports a failing XPath
        for container in matcher.containers(schema.each) if schema.each else [None]:
            for spec in schema.fields:
                with suppress(ValueError):
                    matcher.find(spec, container)


def check_selectors(document: Document, css: Sequence[str], schema: Schema | None = None) -> None:
    """Raises `TooCostlyError` unless they can be run on this page in time. A user's own process is not limited."""
    if not is_serving():
        return
    schema = schema or Schema(())
    selectors = [*css, *(spec.selector for spec in schema.fields)]
    if not schema.each and len(selectors) <= _FEW and all(map(_PLAIN.fullmatch, selectors)):
        return
    html, key = document.html, hash((schema, *css))
    strikes = _strikes.pop(key, 0)
    seconds = min(BASE_SECONDS + SECONDS_PER_MIB * len(html) / 2**20, MAX_SECONDS) * (
        SHARE if strikes >= STRIKES else 1
    )
    if not _sandbox.ends_within(seconds, partial(_find_all, html, schema, css)):
        _strikes[key] = strikes + 1
        raise TooCostlyError(f"the selectors need more than {seconds:.2f} seconds on this page; use simpler ones")


def check_costs(document: Document, config: CrawlConfig) -> None:
    """As `check_selectors`, for all of a crawl's."""
    css = [*filter(None, [config.wait_for]), *config.watch_selector, *config.ignore_selector]
    check_selectors(document, css, schema_of(config.fields, config.each) if config.fields else None)
