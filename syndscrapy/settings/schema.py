"""The `fields` and `each` options: reading the ways in which they are written, and checking them."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Self

from syndscrapy.settings.selectors import KINDS, TYPES, check_selector, read_short, split_fields
from syndscrapy.settings.transforms import name_transform

MAX_FIELDS = 1000
MAX_SCHEMA = 2**20
#: Stands for the `each` selector wherever a field's name would.
EACH = "@each"

_NAME = re.compile(r"\w[^\x00-\x1f\x7f-\x9f\ud800-\udfff=;]{0,99}")
_KEYS: dict[str, type | tuple[str, ...]] = {
    **dict.fromkeys(("selector", *KINDS, "attribute", "pattern", "transform"), str),
    **dict.fromkeys(("all", "required", "day_first"), bool),
    "type": TYPES,
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class FieldSpec:
    """The definition of one field: its selector, its type and how it is read."""

    name: str
    #: `css`, `xpath`, `json_ld` or `json_path`.
    kind: str
    #: Empty for the container itself.
    selector: str
    attribute: str | None = None
    type: str = "text"
    all: bool = False
    required: bool = False
    pattern: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    transform: str | None = None

    @classmethod
    def read(cls, name: str, written: object) -> Self:
        """From the short syntax, or from a mapping."""
        keys = _checked_keys({"selector": written} if isinstance(written, str) else written)
        sources = [key for key in ("selector", *KINDS) if key in keys]
        if len(sources) != 1:
            raise ValueError("needs one of selector, css, xpath, json_ld and json_path")
        kind, selector = sources[0], keys.pop(sources[0]).strip()
        spec = cls(
            name, **(read_short(selector) if kind == "selector" else {"kind": kind, "selector": selector}) | keys
        )
        if spec.selector or spec.kind != "css":
            check_selector(spec.kind, spec.selector)
        elif not spec.attribute:
            raise ValueError("has no selector")
        if spec.kind == "json_ld" and spec.attribute:
            raise ValueError("JSON-LD has no attributes; write a key such as @id after a dot")
        if spec.kind == "json_path" and spec.attribute:
            raise ValueError("the attribute comes before the JSONPath, as in #app@data-page $.props")
        try:
            re.compile(spec.pattern or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"its pattern is not a regular expression: {error}") from None
        return spec

    def written(self) -> dict[str, Any]:
        keys = {
            key: value for key, value in asdict(self).items() if key in _KEYS and value != getattr(FieldSpec, key, 0)
        }
        return {self.kind: keys.pop("selector"), **keys}


@dataclass(frozen=True)
class Schema:
    """The fields to read from a page, and the selector of the items that hold them."""

    fields: tuple[FieldSpec, ...]
    each: FieldSpec | None = None


def _checked_keys(written: object) -> dict[str, Any]:
    if not isinstance(written, Mapping):
        hint = (
            " (in YAML, quote a selector that starts with # or [)"
            if written is None or isinstance(written, list)
            else ""
        )
        raise ValueError(f"must be a selector, or a mapping such as {{css: h1}}{hint}")
    keys = dict(written)
    if callable(keys.get("transform")):
        keys["transform"] = name_transform(keys["transform"])
    if isinstance(keys.get("type"), str):
        keys["type"] = keys["type"].strip().lower()
    for key, value in keys.items():
        if (allowed := _KEYS.get(key)) is None:
            near = get_close_matches(str(key), _KEYS, 1)
            raise ValueError(
                f"{key!r:.80} is no key of a field; "
                + (f"did you mean {near[0]}?" if near else f"use {', '.join(_KEYS)}")
            )
        if isinstance(allowed, tuple):
            if value not in allowed:
                raise ValueError(f"its {key} must be one of {' '.join(allowed)}")
        elif not isinstance(value, allowed):
            raise ValueError(f"its {key} must be {'true or false' if allowed is bool else 'text, in quotes'}")
    return keys


def without_repeats(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key!r:.80} is given twice")
        mapping[key] = value
    return mapping


def load_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"bad JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _specs(fields: object) -> list[FieldSpec]:
    if isinstance(fields, str):
        if len(fields) > MAX_SCHEMA:
            raise ValueError(f"is longer than {MAX_SCHEMA:,} characters")
        fields = load_json(fields) if fields.lstrip().startswith(("{", "[")) else without_repeats(split_fields(fields))
    if not isinstance(fields, Mapping) or not 0 < len(fields) <= MAX_FIELDS:
        raise ValueError(f"must map 1 to {MAX_FIELDS:,} names to selectors, as in 'title=h1;price=.price:money'")
    specs = []
    for name, written in fields.items():
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise ValueError(f"{name!r:.80} cannot name a field: use up to 100 characters, the first a letter or digit")
        try:
            specs.append(FieldSpec.read(name, written))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return specs


def checked_fields(fields: object) -> str | None:
    """The form in which a crawl stores its fields: JSON text, which keeps their order in any database."""
    if fields is None:
        return None
    text = json.dumps({spec.name: spec.written() for spec in _specs(fields)})
    if len(text) > MAX_SCHEMA:
        raise ValueError(f"is longer than {MAX_SCHEMA:,} characters")
    return text


def _container(each: str) -> FieldSpec:
    spec = FieldSpec.read(EACH, each)
    if spec.kind == "json_ld" or spec != FieldSpec(EACH, spec.kind, spec.selector):
        raise ValueError("must be a CSS selector or an XPath for elements, or a JSONPath, with no attribute or type")
    return FieldSpec(EACH, spec.kind, spec.selector, all=True)


def checked_each(each: str) -> str:
    _container(each)
    return each


@lru_cache(maxsize=64)
def schema_of(fields: Any, each: str | None = None) -> Schema:
    """From `CrawlConfig.fields` and `CrawlConfig.each`."""
    return Schema(tuple(_specs(fields)), _container(each) if each else None)
