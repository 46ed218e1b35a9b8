"""Whether a change meets the conditions on alerts, and why."""

import operator
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from syndscrapy.extract.fields.numbers import Style, to_money
from syndscrapy.records import Decision, to_json
from syndscrapy.settings.conditions import ADDED, MOVES, ORDERINGS, REMOVED, Condition

Row = Mapping[str, Any]
SHOWN_LENGTH = 60

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class TextEdit(NamedTuple):
    """Text that was taken out at one place of a page, and the text that was put there."""

    removed: str
    added: str


def text_edits(diff: str | None) -> Iterator[TextEdit]:
    for is_edit, run in groupby((diff or "").split("\n")[2:], lambda line: line.startswith(("+", "-"))):
        if is_edit:
            lines = list(run)
            yield TextEdit(*("\n".join(line[1:] for line in lines if line[0] == sign) for sign in "-+"))


def _folded(value: object) -> str:
    return " ".join(str(value).casefold().split())


def _holds_for_text(condition: Condition, edit: TextEdit) -> bool:
    """Words that an edited paragraph had before, and still has, were neither added nor removed."""
    here, there = map(_folded, (edit.added, edit.removed) if condition.subject == ADDED else edit)
    if not condition.operator:
        return bool(Counter(here.split()) - Counter(there.split()))
    words = _folded(condition.operand)
    return here.count(words) > there.count(words)


def _amount(value: object) -> Decimal | None:
    if isinstance(value, str):
        with suppress(ValueError):
            return Decimal(str(to_money(value[:200], Style())))
    return Decimal(str(value)) if isinstance(value, int | float) and not isinstance(value, bool) else None


def _equals(condition: Condition, value: object) -> bool:
    if isinstance(value, bool):
        return value is condition.truth
    if condition.number is not None and _amount(value) == _amount(condition.number):
        return True
    return _folded(value) == _folded(condition.operand)


def _holds_for_value(condition: Condition, value: object, start: object) -> bool:
    """`start` is the value from which a drop or a rise is measured."""
    if isinstance(value, list):
        starts = [*(start if isinstance(start, list) else ()), *[None] * len(value)]
        return any(_holds_for_value(condition, *pair) for pair in zip(value, starts, strict=False))
    if value is None:
        return False
    if condition.operator == "contains":
        return _folded(condition.operand) in _folded(value)
    if condition.operator in ("=", "!="):
        return _equals(condition, value) == (condition.operator == "=")
    now, wanted = _amount(value), _amount(condition.number)
    if wanted is None:  # a date
        return isinstance(value, str) and bool(_COMPARISONS[condition.operator](value[:10], condition.operand))
    if now is None:
        return False
    if condition.operator in ORDERINGS:
        return bool(_COMPARISONS[condition.operator](now, wanted))
    if (before := _amount(start)) is None:
        return False
    moved = before - now if condition.operator == "drops" else now - before
    return moved > 0 and moved >= (abs(before) * wanted / 100 if condition.is_percent else wanted)


def all_hold(conditions: Sequence[Condition], fields: Row) -> bool:
    """Whether these values meet them as they stand. One that asks for a change never holds."""
    return all(
        not each.is_on_text and each.operator != "changes" and _holds_for_value(each, fields.get(each.subject), None)
        for each in conditions
    )


def _shown(value: object) -> str:
    text = "unknown" if value is None else to_json(value).removesuffix(".0")
    return text if len(text) <= SHOWN_LENGTH else text[:SHOWN_LENGTH] + "…"


def _objection(conditions: Sequence[Condition], old: Row, new: Row, start: Row) -> str | None:
    """Why one set of fields gives no alert."""
    for condition in conditions:
        name = condition.subject
        if condition.operator == "changes":
            if old.get(name) == new.get(name):
                return f"{name} did not change"
        elif not _holds_for_value(condition, new.get(name), start.get(name)):
            since = f", against {_shown(start.get(name))} at the last alert or the first check"
            since = since if condition.operator in MOVES else ""
            return f"'{condition.text}' does not hold: {name} is {_shown(new.get(name))}{since}"
    names = list(dict.fromkeys(condition.subject for condition in conditions))
    if all(old.get(name) == new.get(name) for name in names):
        return f"the conditions hold, but {' and '.join(names)} did not change"
    return None


def _by_identity(fields: Any, conditions: Sequence[Condition]) -> dict[str, Row]:
    """A page's fields, or each item's of a listing. An item is known by its other text, wherever it has moved to."""
    if not isinstance(fields, list):
        return {"": fields} if fields else {}
    tested = {condition.subject for condition in conditions if condition.operator in ("changes", *MOVES)}
    rows, seen = {}, Counter[str]()
    for row in fields:
        texts = to_json({name: value for name, value in row.items() if isinstance(value, str) and name not in tested})
        seen[texts] += 1
        rows[f"{texts}{seen[texts]}"] = row
    return rows


def decide(
    conditions: Sequence[Condition], edits: Sequence[TextEdit], old: Any, new: Any, baseline: Mapping[str, Row] | None
) -> tuple[Decision, dict[str, Row]]:
    """The decision, and the baseline for the next one.

    `old` and `new` are two records' `fields`. The baseline holds the values from which drops and rises are measured.
    Without one, the old values serve.
    """
    on_fields = [condition for condition in conditions if not condition.is_on_text]
    before, after = _by_identity(old, on_fields), _by_identity(new, on_fields)
    moving = [condition.subject for condition in on_fields if condition.operator in MOVES]
    starts: dict[str, Row] = {}
    objections = {}
    for item, row in after.items():
        sources = ((baseline or {}).get(item, {}), before.get(item, {}), row)
        starts[item] = {name: next((s[name] for s in sources if s.get(name) is not None), None) for name in moving}
        objections[item] = _objection(on_fields, before.get(item, {}), row, starts[item])
    for condition in conditions:
        if condition.is_on_text and not any(_holds_for_text(condition, edit) for edit in edits):
            what = f"{condition.operand!r} was not" if condition.operator else "no text was"
            verb = ADDED if condition.subject == ADDED else REMOVED
            return Decision(False, f"'{condition.text}' does not hold: {what} {verb}"), starts
    passed = [item for item, objection in objections.items() if objection is None]
    if on_fields and not passed:
        if isinstance(new, list):
            return Decision(False, "no new or changed item meets the conditions"), starts
        return Decision(False, objections.get("") or "the page has no fields to test"), starts
    for item in passed:
        starts[item] = {name: after[item].get(name) for name in moving}
    reason = " and ".join(f"'{condition.text}'" for condition in conditions)
    reason += " holds" if len(conditions) == 1 else " hold"
    if on_fields and isinstance(new, list):
        items = [", ".join(_shown(value) for value in after[item].values() if value is not None) for item in passed[:3]]
        reason += f" for {'; '.join(items)}" + (f" and {len(passed) - 3:,} more" if len(passed) > 3 else "")
    return Decision(True, reason), starts
