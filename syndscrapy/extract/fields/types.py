"""From what a selector found to a value of the field's type."""

import html
import json
import re
from typing import Any

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.plain_text import plain_text
from syndscrapy.extract.fields.dates import to_date
from syndscrapy.extract.fields.matching import Match
from syndscrapy.extract.fields.numbers import Style, to_float, to_int, to_money
from syndscrapy.extract.fields.prices import price_text
from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.urls import absolute
from syndscrapy.sandbox.patterns import compile_pattern
from syndscrapy.settings.schema import FieldSpec
from syndscrapy.settings.transforms import find_transform

#: The longest text in which a number or a date is looked for.
MAX_CONVERTED = 2000

_NUMBERS = {"int": to_int, "float": to_float, "money": to_money}
_URL_ATTRIBUTES = ("href", "src", "action", "poster", "data-src")
#: Where an element that shows no text, or shows it to people only, keeps its value.
_IMPLIED = {"url": ("href", "src", "content"), "date": ("datetime", "content")}
_POWER = lazy_pattern(r"\d<sup\b[^<>]*>\s*[-−+]?\d")
_JSON_KINDS = ("json_ld", "json_path")
_URL_IN_TEXT = lazy_pattern(r"(?:[a-z][a-z0-9+.-]*:|\.{0,2}/)\S*", re.IGNORECASE)


def element_text(node: LexborNode) -> str:
    return " ".join(plain_text(node).split())


def _raw(match: Match, spec: FieldSpec) -> tuple[Any, str | None]:
    """The value as the page has it, and the attribute that it came from."""
    node, attribute, value = match
    if value is not None or node is None:
        return value, attribute
    attributes = node.attributes
    for name in _IMPLIED.get(spec.type, ("content",) if node.tag == "meta" else ()):
        if attributes.get(name):
            return attributes[name], name
    if spec.type in ("int", "float") and not spec.pattern and _POWER.search(node.html or ""):
        raise ValueError(f"{element_text(node)[:80]!r} has raised digits")
    return price_text(node) if spec.type == "money" else element_text(node), None


def _typed(text: str, attribute: str | None, spec: FieldSpec, base: str, language: str) -> Any:
    if spec.type == "url":
        if (attribute or spec.kind in _JSON_KINDS or _URL_IN_TEXT.fullmatch(text)) and (url := absolute(text, base)):
            return url
        raise ValueError("is not a URL")
    if spec.type == "text":
        return text
    if len(text) > MAX_CONVERTED:
        raise ValueError(f"is longer than {MAX_CONVERTED:,} characters")
    if spec.type == "date":
        return to_date(text, spec.day_first)
    is_for_machines = spec.kind == "json_ld" or attribute in ("content", "value")
    is_for_machines |= spec.kind == "json_path" and bool(re.fullmatch(r"-?\d+\.\d+", text))  # not "1.299 €"
    return _NUMBERS[spec.type](text, Style(spec.decimal or ("." if is_for_machines else None), language))


def convert(match: Match, spec: FieldSpec, base: str, language: str) -> Any:
    """None for an element without text. Raises ValueError, with the reason."""
    raw, attribute = _raw(match, spec)
    if not isinstance(raw, str):
        if raw is None or (spec.type == "text" and not spec.pattern):
            return raw
        if isinstance(raw, dict) and spec.type == "url" and isinstance(raw.get("url"), str):
            raw = raw["url"]
        elif isinstance(raw, dict | list):
            raise ValueError("is an object; add one of its keys to the path")
    text = " ".join(str(raw).split())
    if spec.kind == "json_ld" and spec.type != "url":  # templates escape it as they would HTML
        text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    if attribute in _URL_ATTRIBUTES and spec.type == "text":
        text = absolute(raw, base) or text
    if not text:
        return None
    try:
        if spec.pattern:
            if not (found := compile_pattern(spec.pattern).search(text)):
                raise ValueError("does not match the pattern")
            text = found[1 if found.re.groups else 0] or ""
        return _typed(text, attribute, spec, base, language)
    except ValueError as error:
        raise ValueError(f"{text[:80]!r} {error}") from None


def transformed(value: Any, name: str) -> Any:
    function = find_transform(name)
    try:
        return json.loads(json.dumps(function(value), allow_nan=False))
    except Exception as error:
        raise ValueError(f"its transform failed: {type(error).__name__}: {str(error)[:200]}") from None
