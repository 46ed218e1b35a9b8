"""The semantic fingerprint: equal for two versions of a page that say the same."""

import json
from collections.abc import Iterable
from decimal import Decimal
from hashlib import sha256
from typing import Any

from syndscrapy.change.noise import spelt, steady
from syndscrapy.change.page_text import steady_bytes
from syndscrapy.change.structured import structured_facts
from syndscrapy.change.targets import each_target
from syndscrapy.extract.fields.numbers import comparable_price
from syndscrapy.extract.html.document import Document

#: Stored with each page, as fingerprints made by different rules cannot be compared.
FINGERPRINT_VERSION = 2


def hash_of(parts: Iterable[str]) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


def html_fingerprint(document: Document) -> str:
    """Of the title, the content in order, its link and image targets, and its structured facts."""
    content = document.content
    head = [steady(document.title or ""), *content.states, *structured_facts(document)]
    head += each_target(content.targets, document.resolve)
    return sha256(hash_of(head).encode() + steady_bytes(content)).hexdigest()


def _number(text: str) -> Any:
    """1.0 is 1, and digits that a float would lose still count."""
    exact, rounded = Decimal(text), float(text)
    if Decimal(repr(rounded)) != exact:
        return f"{text} (number)"
    return int(exact) if rounded.is_integer() else rounded


def _with_plain_prices(members: dict[str, Any]) -> dict[str, Any]:
    return {name: comparable_price(name, value) for name, value in members.items()}


def json_text(body: bytes | str, indent: int | None = None, *, plain_prices: bool = False) -> str | None:
    """The value, whatever its layout and key order. None if the body is not JSON."""
    try:
        value = json.loads(body, parse_float=_number, object_hook=_with_plain_prices if plain_prices else None)
        return spelt(json.dumps(value, sort_keys=True, ensure_ascii=False, indent=indent))
    except (ValueError, RecursionError, ArithmeticError):
        return None


def json_fingerprint(body: bytes, *, plain_prices: bool = False) -> str | None:
    return None if (text := json_text(body, plain_prices=plain_prices)) is None else hash_of([text])
