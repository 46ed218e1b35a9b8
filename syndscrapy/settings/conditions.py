"""The `when` option: reading a condition on alerts. It is parsed, and never run as code."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from syndscrapy.lazy import lazy_pattern

#: The subjects that stand for a change's text, and not for a field.
ADDED, REMOVED = "added", "removed"
ORDERINGS = ("<", "<=", ">", ">=")
MOVES = ("drops", "rises")

_EXAMPLES = "'price < 50', 'price drops 10%', 'in_stock = true' or 'added contains recall'"
_CONDITION = lazy_pattern(
    r"(?P<subject>[^<>=!≤≥≠]+?) ?"
    r"(?P<operator><=|>=|!=|<>|=[=<>]|[<>=≤≥≠]|(?<= )(?:contains|drops|rises|changes)(?= |$)) ?(?P<operand>.*)",
    re.IGNORECASE,
)
_SPELLINGS = {"==": "=", "=<": "<=", "=>": ">=", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_FURTHER_CONDITION = lazy_pattern(
    r"(?: and | or |&&|\|\||[,;]) ?\w+(?: ?(?:[<>=≤≥≠]|!=)| (?:contains|drops|rises) | changes$)", re.IGNORECASE
)
_NUMBER = lazy_pattern(r"[$£€¥]? ?(-?(?:\d{1,20}(?:\.\d{1,20}|,\d{1,2})?|\.\d{1,20})) ?[$£€¥]?")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Condition:
    """One condition on alerts, such as `price < 50`."""

    #: As the user wrote it.
    text: str
    #: A field's name, `ADDED` or `REMOVED`.
    subject: str
    #: Empty for a bare `added` or `removed`.
    operator: str = ""
    operand: str = ""
    #: The operand as a number, if it is one.
    number: float | None = None
    is_percent: bool = False

    @property
    def is_on_text(self) -> bool:
        return self.subject in (ADDED, REMOVED)

    @property
    def truth(self) -> bool | None:
        return _TRUTHS.get(self.operand.lower())


def _number(text: str) -> float | None:
    match = _NUMBER.fullmatch(text)
    return float(match[1].replace(",", ".")) if match else None


def _is_date(text: str) -> bool:
    with suppress(ValueError):
        return date.fromisoformat(text).isoformat() == text
    return False


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”") else text


def _problem(condition: Condition) -> str | None:
    operator, operand = condition.operator, condition.operand
    if condition.is_on_text and operator != "contains":
        return f"cannot be tested; write '{condition.subject}' or '{condition.subject} contains WORDS'"
    if operator == "changes":
        return "has words after 'changes'" if operand else None
    if not operand:
        return f"needs a value after '{operator}'"
    if operator in MOVES and (condition.number is None or condition.number <= 0):
        return f"needs an amount above 0 after '{operator}', such as 5 or 10%"
    if operator in ORDERINGS and condition.number is None and not _is_date(operand):
        return (
            f"needs one number (1299.50, with no thousands mark) or date (2027-01-31) after '{operator}'; "
            "give each further condition on its own"
        )
    return None


@lru_cache(maxsize=1024)
def parse_condition(written: str) -> Condition:
    """Raises `ValueError`, with the reason."""
    text = " ".join(written.split())
    if text.lower() in (ADDED, REMOVED):
        return Condition(text, text.lower())
    if not (match := _CONDITION.fullmatch(text)):
        raise ValueError(f"{text[:80]!r} is not a condition such as {_EXAMPLES}")
    subject, operand = match["subject"], _unquoted(match["operand"])
    if operand == match["operand"] and _FURTHER_CONDITION.search(operand):
        raise ValueError(f"{text[:80]!r} holds several conditions; give each on its own, or put the words in quotes")
    operator = _SPELLINGS.get(match["operator"], match["operator"].lower())
    is_move = operator in MOVES
    amount = operand.lower().removeprefix("by ").removesuffix("%").strip() if is_move else operand
    subject = subject.lower() if subject.lower() in (ADDED, REMOVED) else subject
    condition = Condition(text, subject, operator, operand, _number(amount), is_move and operand.endswith("%"))
    if problem := _problem(condition):
        raise ValueError(f"{text[:80]!r} {problem}")
    return condition


def checked_condition(written: str) -> str:
    return parse_condition(written).text
