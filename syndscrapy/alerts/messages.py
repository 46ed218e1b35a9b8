"""The words of an alert. A message leads with what changed, links to the page, and fits the room that it is given."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from syndscrapy.monitoring.conditions import TextEdit, text_edits
from syndscrapy.records import Change, timestamp, to_json
from syndscrapy.reports.health import Trouble
from syndscrapy.reports.monitoring import group_remarks
from syndscrapy.reports.status import counted

SHOWN_LINES, LINE_LENGTH, NAME_LENGTH, VALUE_LENGTH, CONTEXT_WORDS = 6, 200, 80, 60, 4

#: Lines of a diff that repeat an offer's fields.
_STATED = re.compile(r"(?:offers|price|availability|product|og)[\w.:]*: ")
#: What would call people in a chat, if a page's text were passed on as it is.
_MENTION = re.compile(r"(?<=@)(?=everyone|here|channel|all\b|room\b)|(?<=<)(?=[@!#])")
_TROUBLES = {"failing": "is failing", "blocked": "is blocked", "gone": "is gone", "lost": "has lost what it watches"}


class Entry(NamedTuple):
    """One piece of news in a message."""

    headline: str
    details: list[str]
    url: str


class Message(NamedTuple):
    """An alert, before it is fitted to a service."""

    #: `change`, `digest`, `failure`, `recovery` or `test`.
    kind: str
    title: str
    entries: list[Entry]


def _line(text: str, length: int = LINE_LENGTH) -> str:
    text = _MENTION.sub(
        "\u200b", " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text).split())
    )
    return text if len(text) <= length else text[: length - 1] + "…"


def _value(value: Any, *, is_price: bool = False) -> str:
    if is_price and isinstance(value, int | float) and round(value, 2) == value:
        return f"{value:,.2f}"
    return "unknown" if value is None else _line(value if isinstance(value, str) else to_json(value), VALUE_LENGTH)


def _price_news(change: Change) -> str:
    """The currency stands once, unless it has changed too."""
    prices = change.fields["price"]
    currencies = change.fields.get("currency") or {"old": None, "new": change.currency}
    sides = (
        _value(prices[side], is_price=True)
        + (f" {_value(currencies[side])}" if currencies[side] and prices[side] is not None else "")
        for side in ("old", "new")
    )
    return " → ".join(sides)


def _field_news(change: Change) -> Iterator[str]:
    if change.change == "new" and change.price is not None and "price" not in change.fields:
        yield _value(change.price, is_price=True) + (f" {_value(change.currency)}" if change.currency else "")
    for name, values in sorted(change.fields.items(), key=lambda field: field[0] != "price"):
        old, new = values["old"], values["new"]
        if isinstance(old, list) or isinstance(new, list):
            continue  # the diff says it better
        if name == "price":
            yield _price_news(change)
        elif name == "currency" and "price" in change.fields:
            continue
        elif name == "in_stock" and isinstance(new, bool):
            yield "out of stock" if not new else "back in stock" if old is False else "in stock"
        else:
            yield f"{name} {_value(old)} → {_value(new)}"


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _focused(edit: TextEdit, context: int) -> TextEdit:
    """Without the words that both sides start and end with, except for a few."""
    old, new = edit.removed.split(" "), edit.added.split(" ")
    same = _shared_start(old, new)
    start, end = max(same - context, 0), max(_shared_start(old[same:][::-1], new[same:][::-1]) - context, 0)
    sides = (" ".join(words[start : len(words) - end]) for words in (old, new))
    return TextEdit(*(f"…{side}" if side and context and start else side for side in sides))


def _text_news(edit: TextEdit) -> str:
    removed, added = (_line(side, VALUE_LENGTH) for side in _focused(edit, 0))
    return f"“{removed}” → “{added}”" if removed and added else f"added “{added}”" if added else f"removed “{removed}”"


def _edits(change: Change) -> Iterator[TextEdit]:
    for edit in text_edits(change.diff):
        if change.fields:
            edit = TextEdit(*("\n".join(line for line in side.split("\n") if not _STATED.match(line)) for side in edit))
        if any(edit):
            yield edit


def _diff_lines(edits: Sequence[TextEdit]) -> Iterator[str]:
    for edit in edits[:SHOWN_LINES]:
        for sign, side in zip("-+", _focused(edit, CONTEXT_WORDS), strict=True):
            yield from (sign + line for line in side.split("\n")[: SHOWN_LINES // 2] if line)


def change_entry(change: Change, name: str | None) -> Entry:
    """`name` is the watch's own title, if the page is all that it watches."""
    edits, fields = list(_edits(change)), ", ".join(_field_news(change))
    met = change.conditions.reason if change.conditions else None
    if met and change.fields and not fields:  # of a listing, whose condition names the items that matter
        fields = met if " for " in met.rpartition("' hold")[2] else ""
    kind: str = change.change
    arrival = {"new": "back" if change.note else "new page", "gone": "gone", "moved": "moved"}.get(kind)
    if met and not fields and any(isinstance(values["new"], list) for values in change.fields.values()):
        fields = met  # it names a listing's matching items, and the first edit may be to another
    news = ", ".join(filter(None, (arrival, fields))) or (_text_news(edits[0]) if edits else change.note) or "changed"
    details = [text for text in (met, change.note, *group_remarks(change)) if text and text != news]
    details += list(_diff_lines(edits))[:SHOWN_LINES]
    subject = _line(name or change.title or change.url.partition("://")[2], NAME_LENGTH)
    return Entry(f"{subject}: {_line(news)}", [_line(text) for text in details], change.url)


def change_message(entries: list[Entry]) -> Message:
    more = f" (and {counted(len(entries) - 1, 'more change')})" if len(entries) > 1 else ""
    return Message("change", entries[0].headline + more, entries)


def digest_message(entries: list[Entry]) -> Message:
    return Message("digest", f"Daily digest: {counted(len(entries), 'change')}", entries)


def failure_message(name: str, troubles: Sequence[Trouble]) -> Message:
    entries, name = [], _line(name, NAME_LENGTH)
    for url, kind, cause, checks, good_at in troubles:
        details = [f"{checks:,} checks in a row have failed."] if checks > 1 else []
        details += [f"It was last read at {timestamp(good_at)}."] if good_at else []
        entries.append(Entry(f"{name} {_TROUBLES[kind]}: {_line(cause)}", details, url))
    more = f" (and {counted(len(entries) - 1, 'more page')})" if len(entries) > 1 else ""
    return Message("failure", entries[0].headline + more, entries)


def recovery_message(name: str, url: str, left: Sequence[Trouble]) -> Message:
    headline = f"{_line(name, NAME_LENGTH)} has recovered"
    detail = f"The checks of {counted(len(left), 'page')} still fail." if left else "Its checks are working again."
    return Message("recovery", headline, [Entry(headline, [detail], url)])


def trial_message(name: str, url: str) -> Message:
    headline = f"{_line(name, NAME_LENGTH)}: test alert"
    return Message("test", headline, [Entry(headline, ["Alerts from syndscrapy will arrive here."], url)])


def _joined(entries: Sequence[Entry], left_out: int, lines: int) -> str:
    parts = ["\n".join(filter(None, [entry.headline, *entry.details[:lines], entry.url])) for entry in entries]
    return "\n\n".join([*parts, f"and {left_out:,} more"] if left_out else parts)


def body_of(message: Message, fits: Callable[[str], bool]) -> str:
    """Details give way first, then later entries, and at last the end of the headline. The link stays."""
    entries = message.entries
    for lines in (SHOWN_LINES + 3, 3, 1):
        if fits(body := _joined(entries, 0, lines)):
            return body
    count = 0
    while count < len(entries) and fits(_joined(entries[: count + 1], len(entries) - count - 1, 0)):
        count += 1
    if count:
        return _joined(entries[:count], len(entries) - count, 0)
    headline, _, url = entries[0]
    for link in (url, ""):  # a link that is cut would lead nowhere
        for length in range(len(headline), 19, -10):
            if fits(body := _joined([Entry(_line(headline, length), [], link)], len(entries) - 1, 0)):
                return body
    return _line(headline, 20)
