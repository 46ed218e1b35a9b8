"""Reading options from the environment, Scrapy settings and spider arguments, where values are often text."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, get_origin

from syndscrapy.errors import OptionError
from syndscrapy.settings.config import CrawlConfig, nearest_name
from syndscrapy.settings.values import TOKEN

PREFIX = "SYNDSCRAPY_"

#: Names that say which crawl to run and where it is kept, rather than how to crawl.
PLACEMENT = ("crawl_id", "state_dir")

#: How like an option a foreign name must be to count as its misspelling.
MISSPELT = 0.85

# A comma inside brackets belongs to a regular expression, and one that no "Name:" follows, to a header's value.
_PATTERN = re.compile(r"(?:\\.|\[(?:\\.|[^\]\\])*\]|\{[^}]*\}|\([^)]*\)|[^,])+")
_NEXT_HEADER = re.compile(rf",\s*(?={TOKEN}:(?!//))")
_NEXT_PAIR = re.compile(r",\s*(?=[\w.:$\[\]-]+=)")


def is_list(option: str) -> bool:
    return get_origin(CrawlConfig.model_fields[option].annotation) is Sequence


def json_list(text: str) -> list[str] | None:
    try:
        values = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, list) and all(isinstance(value, str) for value in values) else None


def from_text(option: str, value: Any) -> Any:
    """A list given as text is a JSON array, or comma-separated."""
    if not isinstance(value, str) or not is_list(option):
        return value
    if (values := json_list(value)) is not None:
        return values
    if option == "login":
        return _NEXT_PAIR.split(value)
    return _NEXT_HEADER.split(value) if option == "header" else _PATTERN.findall(value)


def from_prefixed(values: Mapping[str, Any]) -> dict[str, Any]:
    """The options among `SYNDSCRAPY_*` variables or settings. An empty value counts as not set."""
    options = {}
    for key in values:
        if not key.startswith(PREFIX) or (value := values[key]) in ("", None):
            continue
        name = key.removeprefix(PREFIX).lower()
        if name in CrawlConfig.model_fields:
            options[name] = from_text(name, value)
        elif name not in PLACEMENT and (near := nearest_name(name, PLACEMENT, cutoff=MISSPELT)):
            raise OptionError(key, f"no such option; did you mean {PREFIX}{near.upper()}?")
    try:
        return CrawlConfig(**options).given()
    except OptionError as error:
        raise OptionError(PREFIX + error.option.upper(), error.problem) from None


def from_environment() -> dict[str, Any]:
    return from_prefixed(os.environ)
