"""Records or items as CSV that a spreadsheet opens as it is."""

import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

from syndscrapy.errors import OutputError
from syndscrapy.records import to_json
from syndscrapy.reports.exports.formats import ExportCounts

#: Excel's limits.
MAX_COLUMNS, MAX_ROWS, MAX_CELL = 16_384, 1_048_576, 32_767

_RECORD = (
    *("url", "title", "outcome", "status", "error", "final_url", "canonical_url", "content_type"),
    *("depth", "parent_url", "fetched_at", "took_ms"),
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return to_json(value)
    return ("'" if _FORMULA.match(value) else "") + value.replace("\x00", "\ufffd")


def _line(cells: Iterable[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode(errors="replace")


def _parts(record: Any, own: tuple[str, ...]) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """For each row, the values of the record's `own` columns, and the user's columns by name."""
    if not own:
        yield [], record if isinstance(record, dict) else {"value": record}
        return
    if error := record["error"]:
        record["error"] = f"{error['code']}: {error['message']}"
    fields = record["fields"] or {}
    for entry in fields if isinstance(fields, list) else [fields]:
        yield [record.get(name) for name in own], entry


def _header(own: tuple[str, ...], named: dict[str, None]) -> list[str]:
    """The user's names win, and come straight after the URL."""
    names = []
    for name in own:
        while name in named:
            name = f"page_{name}"
        names.append(name)
    return [*names[:1], *named, *names[1:]]


async def csv_chunks(
    lines: AsyncIterator[str], extras: tuple[str, ...], counts: ExportCounts, *, items: bool
) -> AsyncIterator[bytes]:
    """The columns are known only after the last record, so the rows wait in a temporary file."""
    own = () if items else (*_RECORD, *extras)
    named: dict[str, None] = {}
    with TemporaryFile() as waiting:
        async for line in lines:
            for values, entry in _parts(json.loads(line), own):
                named |= dict.fromkeys(entry)
                waiting.write(to_json([values, entry]).encode() + b"\n")
            if len(named) + len(own) > MAX_COLUMNS:
                raise OutputError(f"a CSV file takes at most {MAX_COLUMNS:,} columns; use --format jsonl")
            counts.count += 1
        yield b"\xef\xbb\xbf" + (_line(map(cell, _header(own, named))) if own or named else b"")
        waiting.seek(0)
        for number, row in enumerate(waiting, 2):
            values, entry = json.loads(row)
            cells = [cell(value) for value in (*values[:1], *map(entry.get, named), *values[1:])]
            if long := sum(len(text) > MAX_CELL for text in cells):
                counts.remarks[f"cells written whole, though Excel holds only {MAX_CELL:,} characters"] += long
            if number > MAX_ROWS:
                counts.remarks[f"rows written beyond the {MAX_ROWS:,} that Excel shows"] += 1
            yield _line(cells)
