"""Users' regular expressions. A process that serves other people runs them on RE2, which never backtracks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, cast

MAX_PROGRAM = 100_000

#: What RE2 spells otherwise, or would read as ASCII only.
_SETS = {"w": r"\pL\pN_", "d": r"\p{Nd}", "s": r"\t-\r\x1c-\x1f\x85\pZ"}
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_PART = re.compile(rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{{,\d+\}}", re.DOTALL)
_MEMBER = re.compile(rf"{_ESCAPE}|(?<!^)\[", re.DOTALL)
_TOKEN = re.compile(rf"\{{(\d*),?(\d*)\}}|{_PART.pattern}|.", re.DOTALL)

_is_serving = False
#: How many blocks of `serving` are under way.
_serving_blocks = 0


def _escape(text: str, *, in_class: bool) -> str:
    letter = text[1:2]
    if letter in ("u", "U"):
        return rf"\x{{{text[2:]}}}"
    if members := _SETS.get(letter):
        return members if in_class else f"[{members}]"
    if members := _SETS.get(letter.lower()):
        return text if in_class else f"[^{members}]"
    # `re` has no \Q, whose quoting would hide brackets from `unrolled_length`.
    return {"Z": r"\z", "Q": "Q", "": r"\["}.get(letter, text if letter.isascii() else letter)


def _respell(match: re.Match[str]) -> str:
    if match[0][0] == "[":
        return _MEMBER.sub(lambda member: _escape(member[0], in_class=True), match[0])
    return "{0" + match[0][1:] if match[0][0] == "{" else _escape(match[0], in_class=False)


def unrolled_length(text: str) -> int:
    """With `x{n}` counted as n times `x`, and a class as one. RE2's work for each character read grows with it."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(text):
        if times := token[2] or token[1]:
            groups[-1] += last * max(int(times) - 1, 0)
            last *= max(int(times), 1)
        elif token[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=256)
def linear_pattern(text: str) -> re.Pattern[str]:
    """Raises `ValueError` for what needs backtracking, such as look-around and back-references."""
    import re2

    options = re2.Options()
    options.log_errors, options.max_mem = False, 4 * 2**20
    try:
        pattern = re2.compile(_PART.sub(_respell, text), options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None
    if pattern.programsize > MAX_PROGRAM:
        raise ValueError("its repeats make it too large")
    return cast("re.Pattern[str]", pattern)


def program_size(pattern: re.Pattern[str]) -> int:
    """Of what `linear_pattern` gave."""
    return int(cast("Any", pattern).programsize)


def use_linear_patterns() -> None:
    global _is_serving
    _is_serving = True


@contextmanager
def serving() -> Iterator[None]:
    """As `use_linear_patterns`, for a while: the process may be a program of the user's, which goes on afterwards."""
    global _serving_blocks
    _serving_blocks += 1
    try:
        yield
    finally:
        _serving_blocks -= 1


def is_serving() -> bool:
    return _is_serving or _serving_blocks > 0


def compile_pattern(text: str) -> re.Pattern[str]:
    """A server refuses what RE2 cannot run, so such a pattern is the operator's own, and stays on `re`."""
    if is_serving():
        with suppress(ValueError):
            return linear_pattern(text)
    return re.compile(text)
