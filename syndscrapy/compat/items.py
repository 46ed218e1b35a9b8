"""A spider's items as JSON. Whatever an item holds, it is stored."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import date, time
from enum import Enum
from typing import Any

from syndscrapy.records import to_json

MAX_DEPTH = 100

#: Whether what is now in the pipelines entered them as a page record, whatever they have made of it since.
item_is_page = ContextVar("syndscrapy_item_is_page", default=False)


def _plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, parents)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, date | time):
        return value.isoformat()
    if id(value) in parents or len(parents) > MAX_DEPTH:
        return "..."
    parents = (*parents, id(value))
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(member, parents) for member in value]
    if not isinstance(value, Mapping):
        from itemadapter import ItemAdapter, is_item  # slow to load, and most crawls never get here

        if not is_item(value):
            return str(value)
        value = ItemAdapter(value)
    return {str(_plain(key, parents)): _plain(member, parents) for key, member in value.items()}


def item_json(item: Any) -> str:
    return to_json(_plain(item))
