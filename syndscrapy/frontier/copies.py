"""Marking pages that have the same content as another. The caller holds the transaction.

An original is stored under the number of its content, and its copies under the negative of that.
"""

from dataclasses import replace

from syndscrapy.policy.urls import canonical, digest, split
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture
from syndscrapy.store.tables import Tables


def content_number(page: Page, config: CrawlConfig) -> int | None:
    """None for a page that can be neither a copy nor an original. Shells for scripts all look alike."""
    is_shell = page.render.needed and page.engine == "http"
    if page.outcome != "ok" or page.soft_404 or page.duplicate_of or is_shell:
        return None
    is_partial = config.watch_selector or config.fields or config.ignore_selector or config.ignore_text
    mark = page.raw_sha256 if is_partial else page.semantic_sha256
    return int.from_bytes(digest(f"{mark}{page.title}")[:7]) + 1 if mark else None


def _rank(page: Page) -> tuple[bool, bool, int, int]:
    """Lower for the likelier original. The page's own hints choose among copies, and never make one."""
    _, _, path, query = split(page.final_url)
    defers = page.canonical_url is not None and canonical(page.canonical_url) != canonical(page.final_url)
    return defers, page.noindex, query.count("=") + bool(query), path.rstrip("/").count("/")


class Copies:
    """Keeps `duplicate_of` right as pages come, change and go."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def marked(self, url_id: int, capture: Capture, number: int | None) -> Capture:
        """The capture as it is to be stored. If it is the better original, the earlier one becomes its copy."""
        if number is None:
            return capture
        page = capture.page
        rivals = [(other, record) for other, record in self._tables.with_content(number) if other != url_id]
        if rivals and _rank(original := Page.from_json(rivals[0][1])) <= _rank(page):
            return replace(capture, page=replace(page, duplicate_of=original.final_url), content_number=-number)
        if rivals:
            self._point([*rivals, *self._tables.with_content(-number)], page, number, besides=url_id)
        return replace(capture, content_number=number)

    def succeed(self, number: int | None) -> None:
        """A page has lost this content. If it was the original, the best of its copies takes over."""
        if number is None or number < 0 or self._tables.with_content(number):
            return
        if copies := self._tables.with_content(-number):
            heir, page = min(((each, Page.from_json(record)) for each, record in copies), key=lambda it: _rank(it[1]))
            self._tables.rewrite_copy(heir, replace(page, duplicate_of=None).to_json(), number)
            self._point(copies, page, number, besides=heir)

    def _point(self, pages: list[tuple[int, str]], original: Page, number: int, *, besides: int) -> None:
        for url_id, record in pages:
            if url_id != besides:
                copy = replace(Page.from_json(record), duplicate_of=original.final_url)
                self._tables.rewrite_copy(url_id, copy.to_json(), -number)
