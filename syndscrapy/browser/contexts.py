"""What a spider's browser contexts hold, kept with the crawl so that they outlive the browser and the process."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from syndscrapy.compat.request_values import UnstorableError, flatten
from syndscrapy.core.services import Services
from syndscrapy.store.notes import NoteKind

if TYPE_CHECKING:
    from playwright.async_api import Page

#: Of `localStorage`: the characters of one origin, and the latest origins. Sign-in tokens are far smaller.
MOST_STORED, MOST_ORIGINS = 200_000, 20

_LOCAL_STORAGE = """most => {
  try {
    const localStorage = Object.entries(self.localStorage).map(([name, value]) => ({name, value}));
    return JSON.stringify(localStorage).length <= most ? {origin: location.origin, localStorage} : null;
  } catch { return null }
}"""


class SavedContext(NamedTuple):
    """The options that a context was opened with, and its cookies and storage in Playwright's form."""

    options: dict[str, Any]
    state: dict[str, Any]


#: By the context's name; None once the spider has closed it.
CONTEXTS = NoteKind[SavedContext | None](
    "browser_context", lambda stored: stored and SavedContext(*stored), lambda saved: saved and list(saved)
)


def _as_json(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are plain data. The others come from the spider again, or not at all."""
    plain = {}
    for name, value in options.items():
        try:
            flatten(value)
            plain[name] = json.loads(json.dumps(value))
        except (UnstorableError, TypeError):
            continue
    return plain


class SavedContexts:
    """Saves each context after each of its pages, and gives the options that open it again as it was."""

    def __init__(self, services: Services, declared: Mapping[str, Mapping[str, Any]]) -> None:
        self._services = services
        #: Those of `PLAYWRIGHT_CONTEXTS`. Settings are read in each run, and may hold secrets, so are not saved.
        self._declared = declared
        self._known: dict[str, SavedContext] = {}

    async def _saved(self, name: str, given: Mapping[str, Any] | None) -> SavedContext:
        if name not in self._known:
            fresh = SavedContext({} if name in self._declared else _as_json(given or {}), {})
            stored = await self._services.recall(CONTEXTS, name)
            self._known.setdefault(name, stored or fresh)
        return self._known[name]

    async def options(self, name: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
        """As in scrapy-playwright, the options of the first request for a context stand."""
        saved = await self._saved(name, given)
        if name in self._declared:
            options = dict(self._declared[name] or {})
        else:
            options = dict(given) if given and _as_json(given) == saved.options else dict(saved.options)
        if saved.state and not options.get("user_data_dir"):  # a profile folder keeps its own
            options["storage_state"] = saved.state
        return options

    async def save(self, name: str, page: Page) -> None:
        cookies, storage = await page.context.cookies(), await page.evaluate(_LOCAL_STORAGE, MOST_STORED)
        if (before := self._known.get(name)) is None:
            return
        origins = {each["origin"]: each for each in before.state.get("origins", ())}
        if storage and (storage["localStorage"] or storage["origin"] in origins):
            origins[storage["origin"]] = storage
        after = before._replace(state={"cookies": cookies, "origins": list(origins.values())[-MOST_ORIGINS:]})
        if after != before:
            self._known[name] = after
            self._services.remember(CONTEXTS.note(name, after))

    def forget(self, name: str) -> None:
        if self._known.pop(name, None):
            self._services.remember(CONTEXTS.note(name, None))
