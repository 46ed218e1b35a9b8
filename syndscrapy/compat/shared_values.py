"""Noticing a spider that gathers results in one list or dict, which storing has turned into a copy for each request."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request

from syndscrapy.compat.items import item_json
from syndscrapy.core.attempt import Output
from syndscrapy.core.services import logger

#: The copies of each shared value that are watched. A spider that changes one changes most.
WATCHED = 20
_FIXED = (str, int, float, bytes, tuple, type(None))


def _changeable(request: Request) -> Iterator[tuple[str, Any]]:
    for place, values in (("meta", request.meta), ("cb_kwargs", request.cb_kwargs)):
        for name, value in values.items():
            if not isinstance(value, _FIXED):
                yield f"{place}[{name!r}]", value


class Sharing:
    """Sharing a value that never changes is harmless, so the warning waits for a callback to change its copy."""

    def __init__(self) -> None:
        self._latest: WeakKeyDictionary[Output, dict[str, Any]] = WeakKeyDictionary()
        self._copies: dict[str, list[tuple[Any, str]]] = {}

    def stored(self, request: Request, parent: Output) -> None:
        for where, value in _changeable(request):
            latest = self._latest.setdefault(parent, {})
            if latest.get(where) is value:
                self._copies.setdefault(where, [])
            latest[where] = value

    def rebuilt(self, request: Request) -> None:
        for where, value in _changeable(request) if self._copies else ():
            if (copies := self._copies.get(where)) is not None and len(copies) < WATCHED:
                copies.append((value, item_json(value)))

    def warn(self, spider: str) -> None:
        for where, copies in self._copies.items():
            if any(item_json(value) != before for value, before in copies):
                logger.warning(
                    "Spider %r gave several requests the same %s and then changed it, but each stored request has "
                    "its own copy. If they were to fill it together, items are missing: make each of those requests "
                    "in the callback of the one before.",
                    spider,
                    where,
                )
