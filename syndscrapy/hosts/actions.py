"""The URLs of a crawl that are known to act, and so are never requested."""

import asyncio
from contextlib import suppress

from syndscrapy.core.failures import RefusedError
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError
from syndscrapy.extract.html.document import parse_html
from syndscrapy.extract.html.hints import Hints, read_hints
from syndscrapy.frontier.base import ACTION
from syndscrapy.policy.actions import Control, action_of, may_act
from syndscrapy.policy.actions.judge import shared_token
from syndscrapy.records import Skip
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import Capture
from syndscrapy.store.notes import NoteKind

#: By URL: why a link to it was taken to act, where the URL alone does not tell.
_ACTIONS = NoteKind[str]("action")
#: Under `actions`: how the links of the stored pages have been judged, if they have.
_JUDGED = NoteKind[str]("mark")


class ActionError(RefusedError):
    """To request the URL would change something on the site."""

    code = ACTION


def action_skip(reason: str) -> Skip:
    return Skip(ACTION, f"it seems to act, as {reason}; --follow-actions fetches it all the same")


class ActionRecord:
    """What a crawl has learned from its links about which URLs act."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._crawl = services.open_crawl
        self._known: dict[bytes, str] = {}
        self._judged_as: str | None = None
        self._lock = asyncio.Lock()

    async def reason(self, url: str) -> str | None:
        """Why the URL is not to be requested, if that is so."""
        config, signed_in = self._crawl.config, self._crawl.is_signed_in
        judging = "not at all" if config.follow_actions else "signed in" if signed_in else "as a visitor"
        if self._judged_as != judging:
            async with self._lock:
                await self._load(judging)
        if config.follow_actions:
            return None
        if self._known and (reason := self._known.get(self._crawl.key(url))):
            return reason
        return self._by_url(url)

    def _by_url(self, url: str) -> str | None:
        """Only a link's page can tell a one-time token from a session's ID."""
        if not may_act(url):
            return None
        return action_of(Control(url), signed_in=self._crawl.is_signed_in, tokens_count=False)

    def learn(self, url: str, reason: str) -> None:
        """Another link, with fewer signs, may have queued the URL already."""
        if (key := self._crawl.key(url)) not in self._known and not self._by_url(url):
            self._known[key] = reason
            self._services.remember(_ACTIONS.note(url, reason))

    async def _load(self, judging: str) -> None:
        if self._judged_as == judging:
            return
        store = self._crawl.store
        self._known |= {self._crawl.key(url): reason for url, reason in (await _ACTIONS.all(store)).items()}
        if await _JUDGED.get(store, "actions") != judging:
            if not self._crawl.config.follow_actions:
                await self._judge_stored_pages()
            self._services.remember(_JUDGED.note("actions", judging))
        self._judged_as = judging

    async def _judge_stored_pages(self) -> None:
        """Their links were followed under laxer rules, or by a release that had none."""
        scripted: dict[str, str] = {}
        plain: set[int] = set()
        async for cursor, page in pages_of(self._crawl.store):
            if page.outcome != "ok" or not page.links:
                continue
            hints = self._hints_of(await self._crawl.store.capture(cursor))
            plain.update(hash(url) for url in page.links if url not in hints.actions)
            for url, reason in hints.actions.items():
                if url in hints.scripted:
                    scripted[url] = reason
                else:
                    self.learn(url, reason)
            await asyncio.sleep(0)
        for url, reason in scripted.items():
            if hash(url) not in plain:
                self.learn(url, reason)

    def _hints_of(self, capture: Capture) -> Hints:
        page, signed_in = capture.page, self._crawl.is_signed_in
        with suppress(FetchError):
            if document := parse_html(capture.body, page.content_type, page.final_url, capture.encoding):
                return read_hints(document, signed_in=signed_in)
        tokens_count = not shared_token(page.links)
        judged = ((url, action_of(Control(url), signed_in=signed_in, tokens_count=tokens_count)) for url in page.links)
        return Hints(actions={url: reason for url, reason in judged if reason})
