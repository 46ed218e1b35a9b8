"""`NoteCache`: state that is kept in notes, with the part in use held in memory."""

import math
from typing import Generic, TypeVar

from cachetools import LRUCache

from syndscrapy.core.services import Services
from syndscrapy.store.notes import NoteKind

NOTES_IN_MEMORY = 20_000

Value = TypeVar("Value")


class NoteCache(Generic[Value]):
    """The notes of one kind, by name. Without a crawl to store them, all stay in memory."""

    def __init__(self, services: Services, kind: NoteKind[Value]) -> None:
        self._services = services
        self._kind = kind
        self._held: LRUCache[str, Value] | None = None

    @property
    def _values(self) -> LRUCache[str, Value]:
        if self._held is None:
            self._held = LRUCache(NOTES_IN_MEMORY if self._services.crawl else math.inf)
        return self._held

    async def get(self, name: str, default: Value) -> Value:
        """Callers that ask at the same time get the same object."""
        if (value := self._values.get(name)) is None:
            stored = await self._services.recall(self._kind, name)
            value = self._values.setdefault(name, default if stored is None else stored)
        return value

    def put(self, name: str, value: Value) -> None:
        self._values[name] = value
        self._services.remember(self._kind.note(name, value))
