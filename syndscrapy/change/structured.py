"""The facts that a page states for machines: its offers, and when its events take place."""

import json
import re
from collections.abc import Iterator
from typing import Any

from syndscrapy.change.parts.first_version import FirstDocument
from syndscrapy.change.targets import steady_url
from syndscrapy.extract.html.document import Document
from syndscrapy.policy.urls import WEB

_FACTS = frozenset({"offers", "price", "availability", "startDate", "endDate", "eventStatus", "baseSalary"})
# Shops commonly set `priceValidUntil` to a year from the moment of the request.
_IDLE = frozenset({"@id", "@context", "priceValidUntil"})
_DECIMAL = re.compile(r"(\d+)(?:\.(\d{1,2}|\d{4,}))?")  # "1.000" may be a thousand
_SCHEMA_TERM = re.compile(r"(?:https?://(?:www\.)?schema\.org/|schema:)(\w+)/?")
_OPEN_GRAPH = ("product:price:amount", "product:availability", "og:price:amount", "og:availability")


def _spelt_one_way(name: str, value: str) -> str:
    """The price "89.50" is 89.5, and "https://schema.org/InStock" is "InStock"."""
    value = " ".join(value.split())
    if name.lower().endswith(("price", "amount", "value")) and (number := _DECIMAL.fullmatch(value)):
        return f"{number[1]}.{number[2] or ''}".rstrip("0").removesuffix(".")
    if term := _SCHEMA_TERM.fullmatch(value):
        return term[1]
    return steady_url(value) if value.startswith(WEB) else value


def _as_written(name: str, value: str) -> str:
    if name in _OPEN_GRAPH:
        return value
    return steady_url(value) if value.startswith(WEB) else " ".join(value.split())


def _facts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """`path` is empty until a fact is reached."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - _IDLE):
            yield from _facts(value[key], f"{path}.{key}" if path else key if key in _FACTS else "")
    elif isinstance(value, list):
        for member in value:
            yield from _facts(member, path)
    elif path:
        yield path, value if isinstance(value, str) else json.dumps(value)


def structured_facts(document: Document) -> list[str]:
    facts = list(_facts(document.json_ld, ""))
    facts += ((name, value) for name in _OPEN_GRAPH for value in document.open_graph.get(name, ()))
    spell = _as_written if isinstance(document, FirstDocument) else _spelt_one_way
    return [f"{name}: {spell(name, value)}" for name, value in facts]
