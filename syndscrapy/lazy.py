"""A package's names, imported on first use, so that what only reads a crawl starts without Scrapy."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_names(package: str, **homes: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. Each keyword is a name, with the submodule that defines it."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find, lambda: sorted({*vars(sys.modules[package]), *homes})
