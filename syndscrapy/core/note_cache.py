"""State that is kept in notes, with the part in use held in memory."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from syndscrapy.core.services import Services
from syndscrapy.core.supplied import read_supplied
from syndscrapy.store.base import Note

NOTES_IN_MEMORY = 20_000

Value = TypeVar("Value")


class NoteCache(Generic[Value]):
    """The notes of one kind. `revive` makes a value from a name and its note, which is None if there is none."""

    def __init__(self, services: Services, kind: str, revive: Callable[[str, Any], Value]) -> None:
        self._services = services
        self._kind = kind
        self._revive = revive
        self._held: dict[str, Value] = {}

    async def get(self, name: str) -> Value:
        if name not in self._held:
            note = await self._services.recall(self._kind, name)
            if len(self._held) >= NOTES_IN_MEMORY and self._services.crawl:
                self._held = dict(list(self._held.items())[NOTES_IN_MEMORY // 2 :])
            self._held.setdefault(name, self._revive(name, note))
        return self._held[name]

    def put(self, name: str, value: Value, note: Any) -> None:
        self._held[name] = value
        self._services.remember(Note(self._kind, name, note))


def _read_here(services: Services) -> dict[str, Any]:
    return {note.name: note.value for note in read_supplied(services.config)}


async def supplied(services: Services, name: str) -> Any:
    """Part of what the user's files held. Without a crawl to have stored it, they are read here."""
    return await services.recall("supplied", name) if services.crawl else services.service(_read_here).get(name)
