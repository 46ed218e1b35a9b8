"""The link audit: every URL that a crawl's pages point to, what became of it, and who points there."""

import asyncio
import json
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, get_args

from cachetools import FIFOCache

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.render import is_blank
from syndscrapy.policy.scope import trimmer
from syndscrapy.records import DONE, Page, Redirect, to_json
from syndscrapy.reports.links.references import (
    Kind,
    Reference,
    anchors_in,
    document_of,
    has_anchor,
    links_in,
    resources_in,
)
from syndscrapy.reports.links.results import LinkResult, Problem, look_up
from syndscrapy.reports.links.sources import other_sources
from syndscrapy.reports.status import counted, list_counts
from syndscrapy.reports.walk import pages_of, scratch
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Store

REMEMBERED_TARGETS = 50_000

#: What it means that an anchor is not in a page's HTML, by how much of the page scripts may draw.
_MISSING_ANCHOR: dict[str, dict[str, Any]] = {
    "no": {"problem": "missing_anchor", "detail": "the page has no element with this id"},
    "some": {"problem": "missing_anchor", "detail": "the page has no element with this id, unless a script adds it"},
    "all": {"problem": None, "checked": False, "detail": "the page needs JavaScript to show its anchors"},
}

_SCHEMA = """
    CREATE TABLE pages (id INTEGER PRIMARY KEY, url, anchors, scripts);
    CREATE INDEX pages_by_url ON pages (url);
    CREATE TABLE targets (id INTEGER PRIMARY KEY, url UNIQUE, kind, is_fine, outside, result);
    CREATE TABLE uses (target, page, fragment, text);
    CREATE TABLE failures (url, parent);
"""


@dataclass(frozen=True)
class Link:
    """One row of the link audit: a URL, its result, and the pages that point to it."""

    url: str
    status: int | None
    #: `broken` (an HTTP error, a soft 404 or no usable answer), `chain` (two redirects or more), `loop`, or
    #: `missing_anchor` (the crawled page has no such `id` or `<a name>`, and `url` keeps its fragment).
    problem: Problem | None
    #: Every page that points there. A sitemap or feed is named only for a failed URL that no page links to.
    found_on: list[str]
    #: The link's text on each page of `found_on`, up to 200 characters.
    texts: list[str]
    #: `link`, `image`, `script`, `stylesheet` or `media`.
    kind: Kind
    #: Whether it is known if the link works.
    checked: bool
    #: What went wrong, or why that is unknown.
    detail: str | None
    redirects: list[Redirect]
    final_url: str | None


class LinkAudit:
    """The results of a crawl's link audit. Made by `audit_links`."""

    def __init__(self, store: Store, database: sqlite3.Connection, config: CrawlConfig, problems_only: bool) -> None:
        self._store = store
        self._database = database
        self._merge = config.merge_trailing_slash
        self._trimmed = trimmer(config.drop_params)
        self._problems_only = problems_only
        self._targets = FIFOCache[str, tuple[int, bool]](REMEMBERED_TARGETS)
        self._unread = 0
        #: Filled as `links` goes: the number of each problem, of URLs, and of those that are "unchecked" or "outside".
        self.counts = Counter[str]()

    async def read(self) -> None:
        async for cursor, page in pages_of(self._store):
            if page.outcome == "ok" and not page.soft_404:
                await self._read_page(await self._store.capture(cursor))
            if (page.outcome not in DONE or page.soft_404) and page.parent_url:
                self._database.execute("INSERT INTO failures VALUES (?, ?)", (page.url, page.parent_url))
        # A sitemap, a feed or a spider led to these, and has no links on record.
        unlinked = dict(self._database.execute("SELECT * FROM failures WHERE url NOT IN (SELECT url FROM targets)"))
        for url, parents in (await other_sources(self._store, unlinked, self._merge)).items():
            target, _ = await self._target(url, "link")
            for parent in parents:
                source = self._database.execute("INSERT INTO pages (url) VALUES (?)", (parent,)).lastrowid
                self._database.execute("INSERT INTO uses VALUES (?, ?, '', '')", (target, source))

    async def _read_page(self, capture: Capture) -> None:
        page, document = capture.page, document_of(capture)
        references = [*links_in(document), *resources_in(document)] if document else []
        self._unread += bool(page.links and not document)
        anchors = anchors_in(document) if document else None
        listed = None if anchors is None else to_json(list(anchors))
        facts = page.final_url, listed, _part_of_scripts(page, document)
        source = self._database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?)", facts).lastrowid
        parsed = {reference.url for reference in references}
        references += [Reference(url, "", "link", None) for url in page.links if url not in parsed]  # frames, refreshes
        uses: dict[tuple[int, str], str] = {}
        for reference in references:
            url, fragment, kind, _ = reference
            if url == page.final_url and (not fragment or anchors is None or has_anchor(anchors, fragment)):
                continue
            target, is_fine = self._targets.get(url) or await self._target(url, kind)
            if (fragment or not (is_fine and self._problems_only)) and not uses.get((target, fragment)):
                uses[target, fragment] = reference.text
        rows = ((target, source, fragment, text) for (target, fragment), text in uses.items())
        self._database.executemany("INSERT INTO uses VALUES (?, ?, ?, ?)", rows)

    async def _target(self, url: str, kind: Kind) -> tuple[int, bool]:
        """Its number, and whether it is known to have no problem."""
        if not (row := self._database.execute("SELECT id, is_fine FROM targets WHERE url = ?", (url,)).fetchone()):
            result = await look_up(self._store, self._trimmed(url), self._merge)
            is_fine = result.checked and not result.problem
            values = (url, kind, is_fine, result.outside, to_json(result))
            row = self._database.execute("INSERT INTO targets VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid, is_fine
        self._targets[url] = row
        return row[0], row[1]

    def outside(self, batch: int) -> Iterator[list[str]]:
        """The URLs that only a further request can judge."""
        query, after = "SELECT id, url FROM targets WHERE outside AND id > ? ORDER BY id LIMIT ?", 0
        while rows := self._database.execute(query, (after, batch)).fetchall():
            after = rows[-1][0]
            yield [url for _, url in rows]

    def settle(self, url: str, result: LinkResult) -> None:
        self._database.execute("UPDATE targets SET result = ? WHERE url = ?", (to_json(result), url))

    async def links(self) -> AsyncIterator[Link]:
        """In the order of their URLs. A missing anchor follows its page, in a row of its own."""
        self._database.execute("CREATE INDEX IF NOT EXISTS uses_by_target ON uses (target, page)")
        query = (
            "SELECT url, fragment, text FROM uses JOIN pages ON id = page WHERE target = ? ORDER BY page, uses.rowid"
        )
        for target, url, kind, stored in self._database.execute(
            "SELECT id, url, kind, result FROM targets ORDER BY url"
        ):
            facts = json.loads(stored)
            result = LinkResult(**facts | {"redirects": [Redirect(**hop) for hop in facts["redirects"]]})
            uses = self._database.execute(query, (target,)).fetchall()
            found = [_link(url, kind, result, uses)] if result.problem or not self._problems_only else []
            self.counts["urls"] += 1
            if not result.checked:
                self.counts["outside" if result.outside else "unchecked"] += 1
            for link in (*found, *self._missing_anchors(url, result, uses)):
                if link.problem:
                    self.counts[link.problem] += 1
                yield link
            await asyncio.sleep(0)

    def _missing_anchors(self, url: str, result: LinkResult, uses: list[tuple[str, str, str]]) -> Iterator[Link]:
        if not (uses := sorted((use for use in uses if use[1]), key=lambda use: use[1])):
            return
        query = "SELECT anchors, scripts FROM pages WHERE url = ? AND anchors IS NOT NULL"
        if row := self._database.execute(query, (result.final_url,)).fetchone():
            anchors = set(json.loads(row[0]))
            for fragment, group in groupby(uses, lambda use: use[1]):
                if has_anchor(anchors, fragment):
                    continue
                self.counts[f"anchors with {row[1]} scripts"] += 1
                missing = replace(result, **_MISSING_ANCHOR[row[1]])
                if missing.problem or not self._problems_only:
                    yield _link(f"{url}#{fragment}", "link", missing, list(group))

    @property
    def problems(self) -> int:
        return sum(self.counts[problem] for problem in get_args(Problem))

    @property
    def summary(self) -> str:
        found = list_counts({problem: self.counts[problem] for problem in get_args(Problem) if self.counts[problem]})
        return f"{counted(self.problems, 'problem')} among {counted(self.counts['urls'], 'URL')}{found and ': '}{found}"

    def shortfalls(self) -> Iterator[str]:
        """What the audit could not judge, once `links` has run."""
        if count := self.counts["outside"]:
            yield f"{counted(count, 'URL')} left out: only --check-external checks outside links, images and scripts"
        if count := self.counts["unchecked"]:
            yield f"{counted(count, 'URL')} could not be checked; without --problems, 'links' says why"
        if count := self.counts["anchors with all scripts"]:
            yield f"{counted(count, 'anchor')} could not be checked, on pages that need JavaScript (see --browser)"
        if count := self.counts["anchors with some scripts"]:
            yield f"{counted(count, 'anchor')} missing on short pages whose JavaScript may add them (see --browser)"
        if self._unread:
            yield f"{counted(self._unread, 'page')} had no stored body, so anchors, images and link texts are unknown"


def _part_of_scripts(page: Page, document: Document | None) -> str:
    """A key of `_MISSING_ANCHOR`. A short page with a script is often taken for a shell, and is whole."""
    if page.engine != "http" or not page.render.needed or not document:
        return "no"
    return "all" if is_blank(document) or document.content.empty_roots else "some"


def _link(url: str, kind: Kind, result: LinkResult, uses: list[tuple[str, str, str]]) -> Link:
    texts: dict[str, str] = {}
    for source, _, text in uses:
        texts[source] = texts.get(source) or text
    sources, facts = sorted(texts), (result.checked, result.detail, result.redirects, result.final_url)
    return Link(url, result.status, result.problem, sources, [texts[source] for source in sources], kind, *facts)


@asynccontextmanager
async def audit_links(store: Store, *, problems_only: bool = False) -> AsyncIterator[LinkAudit]:
    """Makes no request."""
    config = CrawlConfig(**(await store.manifest()).options)
    with scratch(_SCHEMA) as database:
        audit = LinkAudit(store, database, config, problems_only)
        await audit.read()
        yield audit
