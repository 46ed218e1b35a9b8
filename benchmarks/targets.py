"""Holding a benchmark's figures to their targets. It goes on after a miss, and `finish` then exits with 1."""

import sys
from typing import NoReturn

_missed: list[str] = []


def expect(name: str, is_met: bool) -> None:
    print(f"  {'met' if is_met else 'MISSED'}: {name}", flush=True)
    if not is_met:
        _missed.append(name)


def at_least(name: str, value: float, target: float) -> None:
    expect(f"{name} is {value:,.4g} (at least {target:,g})", value >= target)


def at_most(name: str, value: float, target: float) -> None:
    expect(f"{name} is {value:,.4g} (at most {target:,g})", value <= target)


def finish() -> NoReturn:
    sys.exit(f"Targets missed: {len(_missed)}" if _missed else 0)
