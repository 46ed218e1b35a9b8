"""The kinds of value that options take, and how each is checked."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, TypeAdapter

from syndscrapy.settings.conditions import checked_condition
from syndscrapy.settings.cron import checked_schedule, checked_zone
from syndscrapy.settings.proxies import parse_proxy
from syndscrapy.settings.receivers import checked_receiver, checked_time_of_day
from syndscrapy.settings.selectors import check_selector, json_selector

MAX_VALUES = 10_000
MAX_TEXT = 16_384
MAX_CONDITIONS = MAX_RECEIVERS = 100
TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION_PART = (
    r"(\d++(?:\.\d++)?)\s*+(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|$)\s*+"
)


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text[:80]!r} is not a regular expression: {error}") from None
    return text


@lru_cache(maxsize=256)
def _network(text: str) -> str:
    try:
        return str(ip_network(text, strict=False))
    except ValueError:
        raise ValueError(f"{text[:80]!r} is not an address or a CIDR such as 10.0.0.0/8") from None


def _one_line(text: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
        raise ValueError("must be one line, without control characters")
    return text


def _header(text: str) -> str:
    if not (match := re.match(f"({TOKEN}):", text)):
        raise ValueError("must look like 'Name: value'")  # the text may be a secret, so it is not repeated
    if match[1].lower() in ("content-length", "transfer-encoding"):
        raise ValueError(f"{match[1]} is set by each request's body")
    return _one_line(text)


def _media_type(text: str) -> str:
    if not re.fullmatch(f"{TOKEN}/{TOKEN}", text):
        raise ValueError(f"{text[:80]!r} is not a media type such as text/html or image/*")
    return text.lower()


def _selector(text: str) -> str:
    check_selector("css", text)
    return text


def _content_selector(text: str) -> str:
    check_selector("json_path" if json_selector(text) else "css", text)
    return text


def _web_address(text: str) -> str:
    from ada_url import normalize_url

    with suppress(ValueError):
        if (url := normalize_url(text)).startswith(("http://", "https://")):
            return url
    raise ValueError("must be an http or https URL")  # the text may be a secret, so it is not repeated


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(rf"(?:{_DURATION_PART})+", text := value.strip().lower()):
        raise ValueError(f"{value[:80]!r} is not a time such as 90, 15m, 12h or 30d")
    return sum(float(number) * _SECONDS[unit[:1]] for number, unit in re.findall(_DURATION_PART, text))


def _proxy(text: str) -> str:
    return parse_proxy(text).url


def _locale(text: str) -> str:
    if not (match := re.fullmatch(r"([A-Za-z]{2,3})((?:[-_][A-Za-z0-9]{2,8}){0,4})(?:\.[\w-]+)?", text.strip())):
        raise ValueError(f"{text[:80]!r} is not a language tag such as de or pt-BR")
    subtags = re.findall("[A-Za-z0-9]+", match[2])
    return "-".join([match[1].lower(), *(tag.upper() if len(tag) == 2 else tag for tag in subtags)])


def _path(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _comma_separated(value: object) -> object:
    values = _listed(value)
    if isinstance(values, list | tuple | set):
        return [part.strip() for text in values for part in str(text).split(",") if part.strip()]
    return values


def _byte_size(value: object) -> object:
    return TypeAdapter(ByteSize).validate_python(value) if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Line = Annotated[Text, AfterValidator(_one_line)]
Locale = Annotated[Text, AfterValidator(_locale)]
Selector = Annotated[Text, AfterValidator(_selector)]
WebAddress = Annotated[Text, AfterValidator(_web_address)]
Size = Annotated[int, BeforeValidator(_byte_size)]
_LIMIT, _FROZEN = Field(max_length=MAX_VALUES), AfterValidator(tuple)
_WHOLE, _SPLIT = BeforeValidator(_listed), BeforeValidator(_comma_separated)
Patterns = Annotated[Sequence[Annotated[Text, AfterValidator(_pattern)]], _LIMIT, _FROZEN, _WHOLE]
HeaderLines = Annotated[Sequence[Annotated[Text, AfterValidator(_header)]], _LIMIT, _FROZEN, _WHOLE]
Networks = Annotated[Sequence[Annotated[Text, AfterValidator(_network)]], _LIMIT, _FROZEN, _SPLIT]
MediaTypes = Annotated[Sequence[Annotated[Text, AfterValidator(_media_type)]], _LIMIT, _FROZEN, _SPLIT]
Selectors = Annotated[Sequence[Annotated[Text, AfterValidator(_content_selector)]], _LIMIT, _FROZEN, _WHOLE]
Interval = Annotated[float, Field(ge=0.1, le=3650 * 86_400), BeforeValidator(_seconds)]
Proxies = Annotated[Sequence[Annotated[Text, AfterValidator(_proxy)]], _LIMIT, _FROZEN, _WHOLE]
FilePath = Annotated[Text, BeforeValidator(_path)]
Words = Annotated[Sequence[Text], _LIMIT, _FROZEN, _SPLIT]
Title = Annotated[Line, Field(max_length=300)]
Tags = Annotated[Sequence[Annotated[Line, Field(max_length=100)]], Field(max_length=100), _FROZEN, _SPLIT]
Cron = Annotated[str, Field(max_length=500), AfterValidator(checked_schedule)]
Zone = Annotated[str, Field(max_length=100), AfterValidator(checked_zone)]
Conditions = Annotated[
    Sequence[Annotated[Line, AfterValidator(checked_condition)]], Field(max_length=MAX_CONDITIONS), _FROZEN, _WHOLE
]
Receivers = Annotated[
    Sequence[Annotated[Text, AfterValidator(checked_receiver)]], Field(max_length=MAX_RECEIVERS), _FROZEN, _WHOLE
]
Lines = Annotated[Sequence[Line], _LIMIT, _FROZEN, _WHOLE]
TimeOfDay = Annotated[Text, AfterValidator(checked_time_of_day)]
