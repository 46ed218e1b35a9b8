"""A crawler's one record of traps, kept in the crawl's notes."""

import logging
from typing import Any

from syndscrapy.core.failures import RefusedError
from syndscrapy.core.services import Services
from syndscrapy.frontier.base import TRAP
from syndscrapy.policy.traps.detector import Traps
from syndscrapy.store.notes import TRAPS, NoteKind

#: By family: its state, as the detector keeps it.
_FAMILIES = NoteKind[list[Any]]("family")


class TrapError(RefusedError):
    """The URL is known only from a family that yields nothing new."""

    code = TRAP


class TrapRecord:
    """A crawl's trap detector, and what it has stored."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._traps: Traps | None = None
        self._reported: set[str] = set()

    async def traps(self) -> Traps | None:
        """None where traps are not looked for."""
        crawl = self._services.crawl
        if not crawl or not crawl.follows_links or crawl.config.follow_traps:
            return None
        if not self._traps:
            stored = await _FAMILIES.all(crawl.store)
            self._traps = self._traps or Traps(stored, self._keep)
        return self._traps

    def _keep(self, family: str, state: Any) -> None:
        self._services.remember(_FAMILIES.note(family, state))

    async def check(self, url: str) -> None:
        """Raises `TrapError` for a doubted URL whose family is closed."""
        if not (traps := await self.traps()) or not (pattern := traps.verdict(url)):
            return
        problem = f"{pattern} has stopped yielding new content; --follow-traps fetches its URLs all the same"
        if pattern not in self._reported:
            self._reported.add(pattern)
            self._services.remember(TRAPS.note(pattern, True))
            self._services.log(logging.INFO, problem, url)
        raise TrapError(f"it looks like part of a trap: {problem}")
