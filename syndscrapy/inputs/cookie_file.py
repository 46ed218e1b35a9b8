"""Cookie files: the Netscape format, and the JSON that browser extensions and automation tools export."""

import csv
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from syndscrapy.errors import UsageError
from syndscrapy.inputs.text_file import PADDING, pasted_text
from syndscrapy.policy.cookies import CONTROL, Cookie
from syndscrapy.policy.egress import parse_address
from syndscrapy.policy.urls import hostname_of, resolve

MAX_COOKIES = 100_000

Fields = dict[str, Any]

_FLAG = "true|false|0|1"
# Editors turn tabs into spaces and trim the tab before an empty value.
_SPACED = re.compile(rf"(\S+)\s+({_FLAG})\s+(/\S*)\s+({_FLAG})\s+(?:(-?\d\S*)\s+)?(\S+)\s*(.*)", re.IGNORECASE)
_NETSCAPE = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
#: Other tools' names for the same fields, in lower case and with letters only.
_ALIASES = {
    **dict.fromkeys(("expirationdate", "expiry", "expiration", "expiresraw", "expiresutc"), "expires"),
    **dict.fromkeys(("host", "hostraw", "hostkey"), "domain"),
    "nameraw": "name",
    "contentraw": "value",
    "pathraw": "path",
    "thisdomainonlyraw": "hostonly",
    "issecure": "secure",
    "sendforraw": "secure",
    "ishttponly": "httponly",
    "httponlyraw": "httponly",
}


def read_cookie_file(data: bytes) -> list[Cookie]:
    """Errors name a place in the file, and never a value."""
    text = pasted_text(data)
    is_json = text.lstrip(PADDING + "\n").startswith(("[", "{"))
    cookies = {}
    for place, fields in _from_json(text) if is_json else _from_netscape(text):
        try:
            cookie = _cookie(fields)
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None
        cookies[cookie.domain, cookie.path, cookie.name] = cookie
    if not 0 < len(cookies) <= MAX_COOKIES:
        raise UsageError(f"it holds more than {MAX_COOKIES:,} cookies" if cookies else "it holds no cookie")
    return list(cookies.values())


def _from_netscape(text: str) -> Iterator[tuple[str, Fields]]:
    for number, whole in enumerate(text.split("\n"), 1):
        line, http_only = re.subn(r'(?i)^("?)#HttpOnly_', r"\1", whole.strip(PADDING))
        if not line.strip(",;") or line.startswith(("#", '"#')):
            continue
        cells = [cell.strip(PADDING) for cell in _cells(line)]
        if len(cells) not in (6, 7) or not all(re.fullmatch(f"(?i){_FLAG}", cells[n]) for n in (1, 3)):
            if not (spaced := _SPACED.fullmatch(line)):
                raise UsageError(
                    f"line {number} is not a cookie in Netscape format (domain, subdomains, path, secure, expiry, name "
                    "and value, with tabs between); export cookies.txt or JSON from the browser"
                )
            cells = list(spaced.groups(""))
        fields: Fields = dict(zip(_NETSCAPE, [*cells, ""], strict=False))
        yield f"line {number}", fields | {"hostonly": not _is_true(fields["subdomains"]), "httponly": http_only}


def _cells(line: str) -> list[str]:
    """Quotes belong to the value, unless a spreadsheet has saved the file."""
    delimiter = re.search(r"[\t,;]", line)
    if not delimiter or (delimiter[0] == "\t" and not line.startswith('"')):
        return line.split("\t")
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter[0]))
    return [line]


def _from_json(text: str) -> Iterator[tuple[str, Fields]]:
    """An array, an object that holds one as `cookies`, or one cookie after another."""
    decoder, gap, position, count = json.JSONDecoder(strict=False), re.compile(f"[{PADDING}\n]*"), 0, 0
    while (skipped := gap.match(text, position)) and skipped.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, skipped.end())
        except (ValueError, RecursionError) as error:
            raise UsageError(f"it is not valid JSON: {error}") from None
        value = value.get("cookies", value) if isinstance(value, dict) else value
        for entry in value if isinstance(value, list) else [value]:
            count += 1
            pairs = entry.items() if isinstance(entry, dict) else ()
            fields = {re.sub("[^a-z]", "", key.lower()): member for key, member in pairs}
            yield f"cookie {count}", fields | {_ALIASES[key]: fields[key] for key in fields if key in _ALIASES}


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def _cookie(fields: Fields) -> Cookie:
    name, value, given = fields.get("name"), fields.get("value"), fields.get("domain") or fields.get("url")
    if not (isinstance(name, str | int) and isinstance(value, str | int | float) and isinstance(given, str)):
        raise ValueError("a cookie needs a name, a value and a domain")
    name, value = (part if isinstance(part, str) else json.dumps(part) for part in (name, value))
    path = str(fields.get("path") or "").strip()
    if CONTROL.search(name + value + path):
        raise ValueError("its name, value or path holds a control character")
    given = re.sub(r"^https?://", "", given.strip())
    bare = given.removeprefix(".")
    if not (url := resolve(f"http://[{bare}]" if bare.count(":") > 1 and "[" not in bare else f"http://{bare}")):
        raise ValueError("its domain is not a host name")
    host = hostname_of(url)
    is_wide = given.startswith(".") or not _is_true(fields.get("hostonly", True))
    return Cookie(
        name.strip(),
        value.strip(),
        "." + host if is_wide and not parse_address(host) else host,
        path if path.startswith("/") else "/",
        None if _is_true(fields.get("session")) else _expiry(fields.get("expires")),
        _is_true(fields.get("secure")),
        _is_true(fields.get("httponly")),
        supplied=True,
    )


def _expiry(value: object) -> float | None:
    text = str(value or "").strip()
    if text.lower() in ("", "session", "infinity"):
        return None
    try:
        seconds = float(text)
    except ValueError:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise ValueError("its expiry is neither seconds since 1970 nor an ISO date") from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if seconds <= 0 or not math.isfinite(seconds):
        return None
    if seconds > 1.16e16:  # Chrome's own count: microseconds since 1601
        return seconds / 1e6 - 11_644_473_600
    return seconds / 1000 if seconds > 1e12 else seconds
