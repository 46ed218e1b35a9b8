"""The `PageMethod`s and functions in a scrapy-playwright request's `meta`, as plain data and back."""

from collections.abc import Callable
from typing import Any

from scrapy import Spider

from syndscrapy.compat.request_values import UnstorableError, class_path, find_class, flatten

METHODS, INIT, HANDLERS = "playwright_page_methods", "playwright_page_init_callback", "playwright_page_event_handlers"
_PAGE_METHOD = "scrapy_playwright.page:PageMethod"


def _each(values: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(values, dict):
        return {name: change(value) for name, value in values.items()}
    return [change(value) for value in values]


class PlaywrightMeta:
    """A function is stored by its name, and only if it is the spider's own, so a crawl's file can name no other."""

    def __init__(self, spider: Spider, method_name: Callable[[Any], str]) -> None:
        self._spider = spider
        self._method_name = method_name
        self._package = type(spider).__module__.partition(".")[0]

    def take(self, meta: dict[str, Any]) -> dict[str, Any]:
        """Removes from `meta` what needs this, and gives it as JSON values."""
        stored = {}
        for key in (key for key in (METHODS, INIT, HANDLERS) if meta.get(key)):
            value, change = meta.pop(key), self._page_method if key == METHODS else self._name
            try:
                stored[key] = flatten(change(value) if key == INIT else _each(value, change))
            except (UnstorableError, TypeError, AttributeError):
                raise UnstorableError(f"[{key!r}]") from None
        return stored

    def revived(self, stored: dict[str, Any]) -> dict[str, Any]:
        changes = {METHODS: self._revived_method, HANDLERS: self._function}
        return {
            key: _each(value, changes[key]) if key != INIT else self._function(value) for key, value in stored.items()
        }

    def _is_spiders(self, path: str) -> bool:
        return path.partition(":")[0].partition(".")[0] == self._package

    def _name(self, function: Any) -> Any:
        if isinstance(function, str):
            return function
        if hasattr(function, "__self__"):
            return {"method": self._method_name(function)}
        if not self._is_spiders(path := class_path(function)):
            raise UnstorableError
        return {"function": path}

    def _function(self, name: Any) -> Any:
        if isinstance(name, str):
            return name
        if "method" in name:
            return getattr(self._spider, name["method"])
        function = find_class(path := name["function"], self._package)
        if not (self._is_spiders(path) and function and class_path(function) == path):
            raise ValueError(f"the spider has no function {path}")
        return function

    def _page_method(self, method: Any) -> list[Any]:
        if type(method) is not find_class(_PAGE_METHOD):
            raise UnstorableError
        return [self._name(method.method), list(method.args), method.kwargs]

    def _revived_method(self, stored: list[Any]) -> Any:
        from scrapy_playwright.page import PageMethod

        name, arguments, keywords = stored
        return PageMethod(self._function(name), *arguments, **keywords)
