"""The pages that are new, changed or gone after a cursor."""

import re
import time
from collections.abc import AsyncIterator
from datetime import datetime
from typing import NamedTuple, Self

from syndscrapy.change.grouping.moves import leads_elsewhere
from syndscrapy.errors import OptionError
from syndscrapy.policy.urls import url_key
from syndscrapy.records import NOTABLE, ChangeClass, Page
from syndscrapy.reports.corpus.pages import records_after
from syndscrapy.reports.exports.selection import PageFilter
from syndscrapy.store.base import Store
from syndscrapy.store.notes import FORGOTTEN

#: A running crawl may commit a page this long after it first saw it.
_COMMIT_SECONDS = 300


class UpdateCursor(NamedTuple):
    """A moment in a crawl's life. The change log alone would miss the pages that a crawl or a resume fetches."""

    change: int
    page: int
    #: In milliseconds since the epoch. Pages first seen from then on are new; None counts only what the log has.
    time: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        """`start`, a cursor of the change log, or what an earlier export gave."""
        if text == "start":
            return cls(0, 0, 0)
        if not (match := re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15})-([0-9]{1,15}))?", text)):
            raise OptionError("since", "must be 'start', a cursor that an export gave, or one from 'changes'")
        return cls(int(match[1]), int(match[2] or 0), int(match[3]) if match[3] else None)

    def __str__(self) -> str:
        return f"{self.change}-{self.page}-{self.time}"


class Update(NamedTuple):
    """What has become of one URL. `record` is the page's cursor and record, unless it is gone."""

    url: str
    change: ChangeClass
    #: How far the change log had come with it.
    cursor: int
    record: tuple[int, Page] | None


class Updates:
    """Each URL's net change after a cursor, once. Make it with `after`; `next_cursor` is where to go on from."""

    def __init__(
        self, store: Store, since: UpdateCursor, next_cursor: UpdateCursor, logged: dict[str, tuple[ChangeClass, int]]
    ) -> None:
        self._store = store
        self._since = since
        self._logged = logged
        self.next_cursor = next_cursor
        self._only = PageFilter()

    @classmethod
    async def after(cls, store: Store, cursor: str, only: PageFilter | None = None) -> Self:
        """The pages' cursor is read before the log's, so what is committed meanwhile may come twice but is not lost."""
        since = UpdateCursor.parse(cursor)
        now = time.time() - (_COMMIT_SECONDS if await store.is_running() else 0)
        last_page = max(await store.page_cursors(), default=0)
        created_at = datetime.fromisoformat((await store.manifest()).created_at).timestamp()
        if since.time and since.time / 1000 + _COMMIT_SECONDS * 2 < created_at:
            raise OptionError("since", f"is older than crawl {store.crawl_id!r}; begin again with 'start'")
        logged, last_change = dict[str, tuple[ChangeClass, int]](), since.change
        while changes := await store.changes(last_change, classes=(*NOTABLE, "representation_changed")):
            for change in changes:
                if change.change not in NOTABLE and not leads_elsewhere(change):
                    continue
                # A page's address is part of what is exported, so a move counts even if the text is the same.
                kind: ChangeClass = change.change if change.change in NOTABLE else "semantic_changed"
                was_new = change.url in logged and logged[change.url][0] != "semantic_changed"
                logged[change.url] = "new" if was_new else kind, change.cursor
            last_change = changes[-1].cursor
        updates = cls(store, since, UpdateCursor(last_change, last_page, int(now * 1000)), logged)
        updates._only = only or updates._only
        return updates

    async def __aiter__(self) -> AsyncIterator[Update]:
        since, logged = self._since, self._logged
        merge = bool((await self._store.manifest()).options.get("merge_trailing_slash"))
        for url, moment in (await FORGOTTEN.all(self._store)).items() if since.time else ():
            if moment * 1000 >= (since.time or 0) and self._only.matches(url):
                yield Update(url, "gone", since.change, None)
        async for cursor, page in records_after(self._store, since.page):
            if not self._only.matches(page.url):
                continue
            change, logged_at = logged.get(page.url, (None, since.change))
            if (page.soft_404 and change == "gone") or not self._only.keeps(page) or page.outcome != "ok":
                if change and since.time != 0:
                    yield Update(page.url, "gone", logged_at, None)
            elif await self._is_first_seen_since(page, merge):
                yield Update(page.url, "new", logged_at, (cursor, page))
            elif change:
                yield Update(page.url, "new" if change == "gone" else change, logged_at, (cursor, page))

    async def _is_first_seen_since(self, page: Page, merge: bool) -> bool:
        if not self._since.time:
            return self._since.time == 0
        known = await self._store.lookup(url_key(page.url, merge), page.url)
        return not (known and known.resource) or known.resource.first_seen * 1000 >= self._since.time
