"""Transform functions, which a crawl stores by name.

A name is never imported. It leads only to a function that this process was handed, so a stored or submitted schema
cannot choose code to run.
"""

import secrets
from collections.abc import Callable
from typing import Any

Transform = Callable[[Any], Any]

_functions: dict[str, Transform] = {}


def name_transform(function: Transform) -> str:
    name = next((name for name, known in _functions.items() if known == function), None)
    name = name or f"{getattr(function, '__name__', type(function).__name__)}#{secrets.token_hex(8)}"
    _functions[name] = function
    return name


def find_transform(name: str) -> Transform:
    if name not in _functions:
        raise ValueError(
            f"its transform {name.partition('#')[0][:80]!r} is a Python function that this process was not given; "
            "pass the fields again, from Python"
        )
    return _functions[name]
