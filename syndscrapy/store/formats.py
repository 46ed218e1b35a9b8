"""The rule on format versions that all three stores share."""

from syndscrapy.errors import StoreError


def refuse_newer(subject: str, found: int, current: int) -> None:
    """`subject` starts the message, as in "the fleet has"."""
    if found > current:
        raise StoreError(f"{subject} format {found}, and this syndscrapy reads up to {current}; upgrade it")
