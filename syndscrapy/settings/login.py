"""The `login` option: what to enter in a sign-in form, as `NAME=VALUE` pairs."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from syndscrapy.settings.secrets import check_reference
from syndscrapy.settings.values import Line

MAX_PAIRS = 50


def _listed(given: object) -> object:
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    return [given] if isinstance(given, str) else given


def _pair(text: str) -> str:
    """The text may be a secret, so it is not repeated."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise ValueError("must look like NAME=VALUE, as in user=ann or password=env:SHOP_PASSWORD")
    check_reference(value)
    return f"{name.strip()}={value}"


def login_values(pairs: Sequence[str]) -> dict[str, str]:
    """Each `env:NAME` stays as it is."""
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


LoginPairs = Annotated[
    Sequence[Annotated[Line, AfterValidator(_pair)]],
    Field(max_length=MAX_PAIRS),
    AfterValidator(tuple),
    BeforeValidator(_listed),
]
