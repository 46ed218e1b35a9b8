"""The `steps` option: what to do to a page in the browser before it is read. A step is data, and never a script."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from syndscrapy.settings.secrets import check_reference
from syndscrapy.settings.selectors import check_selector

MAX_STEPS = 50
MAX_WAIT_MS = 60_000
MAX_PIXELS = 10**7
MAX_TYPED = 10_000
ACTIONS = ("click", "fill", "select", "press", "scroll", "wait")
ENDS = ("top", "bottom")

#: The key that holds what an action enters.
_INPUTS = {"fill": "text", "select": "value"}
_EXAMPLE = '[{"fill": "#q", "text": "lamp"}, {"click": "button"}]'
_NAMED_KEYS = (
    *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown"),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
)
_KEYS = {name.lower(): name for name in _NAMED_KEYS} | {"return": "Enter", "esc": "Escape"}
_MODIFIERS = {"shift": "Shift", "alt": "Alt", "control": "Control", "ctrl": "Control", "meta": "Meta"}
_HAS_TEXT = re.compile(r""":has-text\((?:"[^"\\]*"|'[^'\\]*')\)""")


@dataclass(frozen=True)
class Step:
    """One thing to do to a page."""

    #: One of `ACTIONS`.
    action: str
    #: A selector, a key, one of `ENDS`, or a number of pixels or milliseconds.
    target: str | int
    #: What `fill` types, or `select` chooses.
    text: str = field(default="", repr=False)
    optional: bool = False

    def __str__(self) -> str:
        """Without the text, which may be a secret."""
        return f"{self.action} {self.target}"


def split_selector(selector: str) -> tuple[str, str]:
    """Its kind, which is `css`, `xpath` or `text`, and the rest."""
    if match := re.match(r"(css|xpath|text)[=:]\s*", selector):
        return match[1], selector[match.end() :]
    return "xpath" if selector.startswith(("/", "(")) else "css", selector


def _selector(value: object) -> str:
    if not isinstance(value, str) or not split_selector(value := value.strip())[1]:
        raise ValueError("needs a selector")
    kind, rest = split_selector(value)
    if kind != "text":
        check_selector(kind, _HAS_TEXT.sub(":not(b)", rest))
    elif len(rest) > MAX_TYPED:
        raise ValueError(f"has more than {MAX_TYPED:,} characters")
    return value


def _key(value: object) -> str:
    *held, last = [value] if value == "+" else str(value).split("+")
    key = str(last) if re.fullmatch("[!-~]", str(last)) else _KEYS.get(str(last).lower())
    modifiers = [_MODIFIERS.get(str(name).lower(), "") for name in held]
    if not key or not all(modifiers):
        raise ValueError(f"needs one character or one of {', '.join(_NAMED_KEYS)}, as in Enter or Shift+Tab")
    if modifiers and _is_clipboards(modifiers, key):
        raise ValueError("may not use the clipboard, which all crawls share")
    return "+".join([*modifiers, key])


def _is_clipboards(modifiers: Sequence[str], key: str) -> bool:
    return key == "Delete" if modifiers == ["Shift"] else key.lower() in ("c", "v", "x")


def _number(value: object) -> int | None:
    text = str(value).strip()
    return round(float(text)) if re.fullmatch(r"-?[0-9]{1,12}(?:\.[0-9]+)?", text) else None


def _target(action: str, value: object) -> str | int:
    number = _number(value)
    if action == "press":
        return _key(value)
    if action == "wait" and number is not None:
        if not 0 <= number <= MAX_WAIT_MS:
            raise ValueError(f"takes 0 to {MAX_WAIT_MS:,} milliseconds")
        return number
    if action == "scroll" and number is not None:
        return max(-MAX_PIXELS, min(number, MAX_PIXELS))
    if action == "scroll" and (value is True or str(value).lower() in (*ENDS, "end", "down")):
        return "top" if str(value).lower() == "top" else "bottom"
    return _selector(value)


def _entered(action: str, given: Mapping[str, Any]) -> str:
    key = _INPUTS[action]
    if type(text := given.get(key)) not in (str, int, float):
        raise ValueError(f'needs "{key}", as in {{"{action}": "#size", "{key}": "large"}}')
    if len(text := str(text)) > MAX_TYPED:
        raise ValueError(f"enters at most {MAX_TYPED:,} characters")
    check_reference(text)
    return text


def _step(given: object) -> Step:
    if not isinstance(given, Mapping):
        raise ValueError('must be an object, such as {"click": "#more"}')
    actions = [name for name in ACTIONS if name in given]
    if len(actions) != 1:
        found = ", ".join(repr(str(name)[:40]) for name in list(given)[:5]) or "none"
        raise ValueError(f"must have exactly one of {', '.join(ACTIONS)}; it has {found}")
    (action,) = actions
    if unknown := [name for name in given if name not in (action, "optional", _INPUTS.get(action, action))]:
        raise ValueError(f"{action} takes no {str(unknown[0])[:40]!r}")
    if not isinstance(optional := given.get("optional", False), bool):
        raise ValueError("optional must be true or false")
    try:
        text = _entered(action, given) if action in _INPUTS else ""
        return Step(action, _target(action, given[action]), text, optional)
    except ValueError as error:
        raise ValueError(f"{action}: {error}") from None


def read_steps(given: object) -> list[Step]:
    """From a list, or its JSON. Raises `ValueError`, which names the step and never repeats what it types."""
    if isinstance(given, str):
        try:
            given = json.loads(given.strip().removeprefix("\ufeff") or "[]")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"is not JSON ({error}); write it as {_EXAMPLE}") from None
    if isinstance(given, Mapping):
        given = [given]
    if not isinstance(given := given or [], list | tuple):
        raise ValueError(f"must be a list, such as {_EXAMPLE}")
    if len(given) > MAX_STEPS:
        raise ValueError(f"takes at most {MAX_STEPS} steps")
    steps = []
    for number, each in enumerate(given, 1):
        try:
            steps.append(_step(each))
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    return steps


def checked_steps(given: object) -> list[dict[str, Any]] | None:
    """The steps in the form that is stored and shown."""
    stored = []
    for step in read_steps(given):
        entered = {_INPUTS[step.action]: step.text} if step.action in _INPUTS else {}
        stored.append({step.action: step.target, **entered, **({"optional": True} if step.optional else {})})
    return stored or None
