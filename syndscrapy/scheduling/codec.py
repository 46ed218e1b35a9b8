"""A spider's requests as JSON. Never pickle: reading a crawl must not run code that it holds."""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from typing import Any

from scrapy import Item, Request, Spider

_PLAIN = (str, int, float, bool, type(None))
_TAG = "$"
_DEFAULTS = {"method": "GET", "encoding": "utf-8"}
_SCALARS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    bytes: (lambda value: b64encode(value).decode(), b64decode),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    Decimal: (str, Decimal),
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


def _find_class(path: str) -> Any:
    """Only among modules that are loaded already."""
    module, _, name = path.partition(":")
    return reduce(lambda holder, part: getattr(holder, part, None), name.split("."), sys.modules.get(module))


def _class_path(kind: type) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    if _find_class(path) is not kind:
        raise UnstorableError
    return path


def _flatten(value: Any) -> Any:
    """Types are matched exactly: a subclass may hold more than would come back."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list:
        return [_flatten(member) for member in value]
    if kind is dict:
        if _TAG not in value and all(type(key) is str for key in value):
            return {key: _flatten(member) for key, member in value.items()}
        return {_TAG: "dict", "of": [[_flatten(key), _flatten(member)] for key, member in value.items()]}
    if kind in _COLLECTIONS:
        return {_TAG: kind.__name__, "of": [_flatten(member) for member in value]}
    if kind in _SCALARS and not hasattr(getattr(value, "tzinfo", None), "key"):  # a named zone would become an offset
        return {_TAG: kind.__name__, "of": _SCALARS[kind][0](value)}
    if isinstance(value, Item):
        return {_TAG: _class_path(kind), "of": _flatten(dict(value))}
    if is_dataclass(value) and not isinstance(value, type):
        state = {field.name: getattr(value, field.name) for field in fields(value) if hasattr(value, field.name)}
        return {_TAG: _class_path(kind), "of": _flatten(state | getattr(value, "__dict__", {}))}
    raise UnstorableError


def _revive(tagged: dict[str, Any]) -> Any:
    if _TAG not in tagged:
        return tagged
    if revive := _REVIVERS.get(tagged[_TAG]):
        return revive(tagged["of"])
    kind = _find_class(tagged[_TAG])
    if isinstance(kind, type) and issubclass(kind, Item):
        return kind(tagged["of"])
    if isinstance(kind, type) and is_dataclass(kind):
        value = object.__new__(kind)
        for name, member in tagged["of"].items():
            object.__setattr__(value, name, member)
        return value
    raise ValueError(f"the item class {tagged[_TAG]} is not loaded")


class RequestCodec:
    def __init__(self, spider: Spider) -> None:
        self._spider = spider

    def _method_name(self, method: Any) -> str:
        if getattr(method, "__self__", None) is self._spider:
            if getattr(self._spider, method.__name__, None) == method:
                return str(method.__name__)
            for kind in type(self._spider).__mro__:  # private or decorated, and so bound under another name
                for name, member in vars(kind).items():
                    if member is method.__func__ and getattr(self._spider, name) == method:
                        return name
        raise UnstorableError

    def encode(self, request: Request) -> str:
        stored: dict[str, Any] = {}
        where = "its class"
        try:
            if type(request) is not Request:
                stored["class"] = _class_path(type(request))
            for name in request.attributes:
                where, value = name, getattr(request, name)
                if not value or value == _DEFAULTS.get(name):
                    continue
                if name in ("callback", "errback"):
                    stored[name] = self._method_name(value)
                elif name == "headers":
                    stored[name] = {
                        key.decode("latin-1"): [line.decode("latin-1") for line in lines]
                        for key, lines in value.items()
                    }
                else:
                    stored[name] = _flatten(value)
        except (UnstorableError, RecursionError):
            raise UnstorableError(where + _guilty_key(getattr(request, where, None))) from None
        return json.dumps(stored, separators=(",", ":"))

    def decode(self, text: str) -> Request:
        stored = json.loads(text, object_hook=_revive if f'"{_TAG}"' in text else None)
        kind = _find_class(stored.pop("class")) if "class" in stored else Request
        if not (isinstance(kind, type) and issubclass(kind, Request)):
            raise ValueError("its request class is not loaded")
        for name in ("callback", "errback"):
            if name in stored:
                stored[name] = getattr(self._spider, stored[name])
        if headers := stored.get("headers"):
            stored["headers"] = {
                key.encode("latin-1"): [line.encode("latin-1") for line in lines] for key, lines in headers.items()
            }
        return kind(**stored)


def _guilty_key(value: object) -> str:
    for key, member in value.items() if isinstance(value, dict) else ():
        try:
            _flatten(member)
        except (UnstorableError, RecursionError):
            return f"[{key!r}]"
    return ""
