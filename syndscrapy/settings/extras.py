"""Libraries that come with an optional extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from syndscrapy.errors import UsageError


def how_to_install(extra: str) -> str:
    return f"pip install '.[{extra}]' in syndscrapy's checkout"


@contextmanager
def needing(extra: str, purpose: str = "this") -> Iterator[None]:
    """Around imports: a missing library becomes an error that says how to get it."""
    try:
        yield
    except ImportError as error:
        raise UsageError(f"{purpose} needs {error.name or 'more libraries'}: {how_to_install(extra)}") from None
