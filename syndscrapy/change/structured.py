"""The facts that a page states for machines: its offers, and when its events take place."""

import json
from collections.abc import Iterator
from typing import Any

from syndscrapy.change.targets import steady_url
from syndscrapy.extract.html.document import Document
from syndscrapy.policy.urls import WEB

_FACTS = frozenset({"offers", "price", "availability", "startDate", "endDate", "eventStatus", "baseSalary"})
# Shops commonly set `priceValidUntil` to a year from the moment of the request.
_IDLE = frozenset({"@id", "@context", "priceValidUntil"})
_OPEN_GRAPH = ("product:price:amount", "product:availability", "og:price:amount", "og:availability")


def _lines(value: Any, path: str) -> Iterator[str]:
    """`path` is empty until a fact is reached."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - _IDLE):
            yield from _lines(value[key], f"{path}.{key}" if path else key if key in _FACTS else "")
    elif isinstance(value, list):
        for member in value:
            yield from _lines(member, path)
    elif path:
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"{path}: {steady_url(text) if text.startswith(WEB) else ' '.join(text.split())}"


def structured_facts(document: Document) -> list[str]:
    facts = list(_lines(document.json_ld, ""))
    return facts + [f"{name}: {value}" for name in _OPEN_GRAPH for value in document.open_graph.get(name, ())]
