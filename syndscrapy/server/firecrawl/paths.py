"""Firecrawl's path patterns, as patterns over whole URLs."""

import re

from syndscrapy.errors import OptionError

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_ORIGIN = "^https?://[^/]*"


def _alternatives(pattern: str) -> list[list[str]]:
    alternatives: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(pattern):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            alternatives.append([])
        else:
            alternatives[-1].append(token)
    return alternatives


def url_pattern(field: str, pattern: str) -> str:
    """It is found in a URL where `pattern` is found in the URL's path."""
    translated = []
    for tokens in _alternatives(pattern):
        if "^" in tokens[1:]:
            raise OptionError(field, f"{pattern[:80]!r} has ^ inside a group; put it first, or set regexOnFullURL")
        rest = "".join(r"(?:\?.*)?$" if token == "$" else token for token in tokens if token != "^")
        if rest.startswith(".*"):
            before, rest = "(?:/[^?]*)?", rest[2:].removeprefix("?")
        else:
            before = "" if tokens[:1] == ["^"] else "(?:/[^?]*)?"
        if before and rest[:1].isalnum():  # which could otherwise be found in the host
            before = "/[^?]*"
        translated.append(f"{_ORIGIN}{before}(?:{rest})")
    return "|".join(translated)
