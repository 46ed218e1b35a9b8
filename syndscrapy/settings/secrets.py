"""Values written as `env:NAME`. Only the name is ever stored; the value is read when it is needed."""

import html
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from syndscrapy.errors import UsageError

PREFIX = "env:"
#: A shorter value cannot be told from the rest of a page.
SHORTEST_HIDDEN = 4


def is_reference(value: str) -> bool:
    return value.startswith(PREFIX)


def check_reference(value: str) -> None:
    if is_reference(value) and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value.removeprefix(PREFIX)):
        raise ValueError("env: must be followed by the name of an environment variable, as in env:SHOP_PASSWORD")


def reveal(value: str) -> str:
    """The value itself, or that of the variable which it names."""
    if not is_reference(value):
        return value
    if not (secret := os.environ.get(name := value.removeprefix(PREFIX))):
        raise UsageError(f"the environment variable {name} is not set, or is empty")
    return secret


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Replaces each secret, also as HTML and URLs spell it."""
    for secret in secrets:
        if len(secret) >= SHORTEST_HIDDEN:
            data = secret.encode(errors="surrogateescape")
            in_text = html.escape(secret, quote=False)
            in_form = quote_plus(data, safe="*").replace("~", "%7E")
            spellings = {secret, in_text, in_text.replace('"', "&quot;"), html.escape(secret), in_form}
            for spelling in sorted(spellings | {quote(data, safe=""), quote_plus(data)}, key=len, reverse=True):
                text = text.replace(spelling, "***")
    return text
