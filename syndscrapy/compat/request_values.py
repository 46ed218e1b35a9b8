"""The values in a request's `meta` and `cb_kwargs` as JSON. Never pickle: a crawl's file holds no code to run."""

import sys
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from functools import reduce
from importlib import import_module
from types import MemberDescriptorType
from typing import Any, cast
from uuid import UUID

from scrapy import Item

TAG = "$"

_PLAIN = frozenset((str, int, float, bool, type(None)))
_SCALARS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    bytes: (lambda value: b64encode(value).decode(), b64decode),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
}
_COLLECTIONS = (tuple, set, frozenset)
_REVIVERS: dict[str, Callable[[Any], Any]] = {
    **{kind.__name__: revive for kind, (_, revive) in _SCALARS.items()},
    **{kind.__name__: kind for kind in (*_COLLECTIONS, dict)},
}


class UnstorableError(Exception):
    """`where` names the part of the request that JSON cannot carry."""

    def __init__(self, where: str = "") -> None:
        super().__init__(where)
        self.where = where


def find_class(path: str, package: str | None = None) -> Any:
    """Among the modules that are loaded already, and those of the spider's own `package`."""
    module, _, name = path.partition(":")
    if module not in sys.modules and module.partition(".")[0] == package:
        with suppress(ImportError):
            import_module(module)
    return reduce(lambda holder, part: getattr(holder, part, None), name.split("."), sys.modules.get(module))


def class_path(kind: type) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    if find_class(path) is not kind:
        raise UnstorableError
    return path


def state_of(value: object, base: type = object) -> dict[str, Any]:
    """The attributes that an object has beyond those of `base`."""
    state = dict(getattr(value, "__dict__", ()))
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items() if kind not in base.__mro__ else ():
            if isinstance(slot, MemberDescriptorType) and hasattr(value, name):
                state[name] = getattr(value, name)
    return state


def restore(value: object, state: dict[str, Any]) -> None:
    for name, member in state.items():
        object.__setattr__(value, name, member)


def _is_record_class(kind: type) -> bool:
    """A dataclass or an attrs class, unless a built-in base holds more than its attributes show."""
    is_declared = is_dataclass(kind) or hasattr(kind, "__attrs_attrs__")
    return is_declared and cast(Any, kind).__new__ is object.__new__


def flatten(value: Any) -> Any:
    """Types are matched exactly: a subclass may hold more than would come back."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list:
        return [flatten(member) for member in value]
    if kind is dict:
        if TAG not in value and all(type(key) is str for key in value):
            return {key: flatten(member) for key, member in value.items()}
        return {TAG: "dict", "of": [[flatten(key), flatten(member)] for key, member in value.items()]}
    if kind in _COLLECTIONS:
        return {TAG: kind.__name__, "of": [flatten(member) for member in value]}
    if kind in _SCALARS and type(getattr(value, "tzinfo", None)) in (type(None), timezone):  # not a named zone
        return {TAG: kind.__name__, "of": _SCALARS[kind][0](value)}
    if isinstance(value, str) and kind.__module__ == "lxml.etree":  # XPath's text, such as a CrawlSpider's link_text
        return str(value)
    if isinstance(value, Item):
        return {TAG: class_path(kind), "of": flatten(dict(value))}
    if _is_record_class(kind):
        return {TAG: class_path(kind), "of": flatten(state_of(value))}
    raise UnstorableError


def revive(package: str, tagged: dict[str, Any]) -> Any:
    """An `object_hook` for `json.loads`."""
    if TAG not in tagged:
        return tagged
    if reviver := _REVIVERS.get(tagged[TAG]):
        return reviver(tagged["of"])
    kind = find_class(tagged[TAG], package)
    if isinstance(kind, type) and issubclass(kind, Item):
        item = kind.__new__(kind)
        Item.__init__(item)
        item._values.update(tagged["of"])  # its own __init__ and __setitem__ have had their say once already
        return item
    if isinstance(kind, type) and _is_record_class(kind):
        value: object = object.__new__(kind)
        restore(value, tagged["of"])
        return value
    raise ValueError(f"the item class {tagged[TAG]} is not loaded")
