"""Fill rates and the problems of fields, in words."""

from collections.abc import Iterator

from syndscrapy.records import FieldStats, Stats
from syndscrapy.settings.schema import EACH

_PROBLEMS = {
    "missing": "required but missing",
    "unconvertible": "not converted",
    "relocated": "relocated",
    "broken": "broken",
    "ambiguous": "ambiguous",
}


def _rate(name: str, field: FieldStats) -> str:
    total = field.filled + field.empty
    share = f"{100 * field.filled // total}%" if total else "none"
    return f"{'pages with containers' if name == EACH else name} {share} ({field.filled:,} of {total:,})"


def fill_rate_lines(stats: Stats) -> list[str]:
    return ["Fields: " + ", ".join(_rate(*field) for field in stats.fields.items())] if stats.fields else []


def field_shortfalls(stats: Stats) -> Iterator[str]:
    for name, field in stats.fields.items():
        subject = "--each" if name == EACH else f"field {name}"
        if problems := [f"{count:,} {words}" for code, words in _PROBLEMS.items() if (count := getattr(field, code))]:
            yield f"{subject}: {', '.join(problems)}; see the records' field_notes"
        elif not (field.filled or field.unknown):
            yield f"{subject} matched nothing on any page"
