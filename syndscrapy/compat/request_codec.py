"""A spider's requests as JSON."""

import json
from functools import partial
from typing import Any

from scrapy import Request, Spider

from syndscrapy.compat.playwright_meta import PlaywrightMeta
from syndscrapy.compat.request_values import (
    TAG,
    UnstorableError,
    class_path,
    find_class,
    flatten,
    restore,
    revive,
    state_of,
)
from syndscrapy.core.requests import has_own_route

_DEFAULTS = {"method": "GET", "encoding": "utf-8"}
_METHODS = ("callback", "errback")
#: A value may be circular, or a number too long to write.
_FAULTS = (UnstorableError, RecursionError, ValueError)

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class RequestCodec:
    """Turns a spider's requests into JSON and back.

    A subclass of `Request` comes back with its own attributes, and its `__init__` does not run a second time.
    """

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._package = type(spider).__module__.partition(".")[0]
        self._playwright = PlaywrightMeta(spider, self._method_name)

    def _method_name(self, method: Any) -> str:
        if getattr(method, "__self__", None) is self._spider:
            if getattr(self._spider, getattr(method, "__name__", ""), None) == method:
                return str(method.__name__)
            for kind in type(self._spider).__mro__:  # private or decorated, and so bound under another name
                for name, member in vars(kind).items():
                    if member is method.__func__ and getattr(self._spider, name) == method:
                        return name
        raise UnstorableError

    def encode(self, request: Request) -> str:
        stored: dict[str, Any] = {}
        where = "class"
        value: Any = None
        try:
            if type(request) is not Request:
                stored["class"] = class_path(type(request))
                where = "attributes"
                if value := state_of(request, Request):
                    stored["state"] = flatten(value)
            for where in Request.attributes:
                value = getattr(request, where)
                if where == "meta" and "proxy" in value and not has_own_route(request):
                    value = {name: member for name, member in value.items() if name != "proxy"}
                if not value or value == _DEFAULTS.get(where):
                    continue
                if where in _METHODS:
                    stored[where] = self._method_name(value)
                elif where == "meta" and any(str(key).startswith("playwright") for key in value):
                    stored["playwright"] = self._playwright.take(value := dict(value))
                    stored[where] = flatten(value)
                elif where == "headers":
                    stored[where] = {
                        name.decode("latin-1"): [line.decode("latin-1") for line in lines]
                        for name, lines in dict.items(value)
                    }
                else:
                    stored[where] = flatten(value)
            where, value = "meta or cb_kwargs", None
            return _dumps(stored)
        except _FAULTS as error:
            raise UnstorableError(where + (getattr(error, "where", "") or _guilty_key(value))) from None

    def decode(self, text: str) -> Request:
        stored = json.loads(text, object_hook=partial(revive, self._package) if f'"{TAG}"' in text else None)
        for name in _METHODS:
            if name in stored:
                stored[name] = getattr(self._spider, stored[name])
        if playwright := stored.pop("playwright", None):
            stored["meta"] |= self._playwright.revived(playwright)
        if headers := stored.get("headers"):
            stored["headers"] = {
                name.encode("latin-1"): [line.encode("latin-1") for line in lines] for name, lines in headers.items()
            }
        if not (path := stored.pop("class", None)):
            return Request(**stored)
        kind, state = find_class(path, self._package), stored.pop("state", {})
        if not (isinstance(kind, type) and issubclass(kind, Request)):
            raise ValueError(f"the request class {path} is not loaded")
        request = kind.__new__(kind)
        restore(request, state)
        Request.__init__(request, **stored)
        return request


def _guilty_key(value: object) -> str:
    for key, member in value.items() if isinstance(value, dict) else ():
        try:
            flatten([key, member])
        except _FAULTS:
            return f"[{key!r}]"
    return ""
