"""A page's typed fields."""

from typing import Any, NamedTuple

from syndscrapy.errors import OptionError
from syndscrapy.extract.fields.conditions import check_conditions
from syndscrapy.extract.fields.file_matching import FileMatcher
from syndscrapy.extract.fields.matching import Matcher
from syndscrapy.extract.fields.numbers import comparable_price
from syndscrapy.extract.fields.types import convert, transformed
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import Document
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import EACH, FieldSpec, Schema, schema_of
from syndscrapy.settings.transforms import find_transform

#: The most characters that one page's values may hold. Nested matches repeat their text, so it can exceed the page's.
MAX_CHARACTERS = 2**25

Note = dict[str, Any]


class Fields(NamedTuple):
    """The values read from a page: a record's `fields` and `field_notes`."""

    values: Any
    notes: list[Note]


def note(field: str, code: str, message: str, entry: int | None = None, selector: str | None = None) -> Note:
    return {"field": field, "code": code, "message": message, "entry": entry, "selector": selector}


def check_fields(config: CrawlConfig) -> None:
    """Refuses what only a crawl that is about to run can get wrong."""
    check_conditions(config)
    if config.each and not config.fields:
        raise OptionError("each", "needs fields to read from each container, as in --fields 'name=h2'")
    for spec in schema_of(config.fields).fields if config.fields else ():
        try:
            if spec.transform:
                find_transform(spec.transform)
        except ValueError as error:
            raise OptionError("fields", f"{spec.name}: {error}") from None


class _Reader:
    def __init__(self, matcher: Matcher | FileMatcher) -> None:
        self.matcher = matcher
        self.notes: list[Note] = []
        self.room = MAX_CHARACTERS

    def values(self, spec: FieldSpec, container: Any, problems: list[str]) -> list[Any]:
        values = []
        for match in self.matcher.find(spec, container)[: None if spec.all else 1]:
            if self.room < 0:
                raise ValueError(f"the page's fields exceed {MAX_CHARACTERS:,} characters")
            try:
                if (value := convert(match, spec, self.matcher.base, self.matcher.language)) is not None:
                    self.room -= len(str(value))
                    values.append(transformed(value, spec.transform) if spec.transform else value)
            except ValueError as error:
                problems.append(str(error))
                values.append(None)
        return values

    def value(self, spec: FieldSpec, container: Any, entry: int | None) -> Any:
        problems: list[str] = []
        try:
            values = self.values(spec, container, problems)
        except ValueError as error:
            values, problems = [], [str(error)]
        if problems:
            more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
            self.notes.append(note(spec.name, "unconvertible", problems[0] + more, entry))
        value = (values if spec.all else values[0]) if values else None
        if value is None and spec.required:
            self.notes.append(note(spec.name, "missing", "is required, and has no value", entry))
        return value

    def row(self, schema: Schema, container: Any = None, entry: int | None = None) -> dict[str, Any]:
        return {spec.name: self.value(spec, container, entry) for spec in schema.fields}


def matcher_of(source: Document | File) -> Matcher | FileMatcher:
    return Matcher(source) if isinstance(source, Document) else FileMatcher(source)


def read_fields(source: Document | File, schema: Schema) -> Fields:
    reader = _Reader(matcher_of(source))
    if not schema.each:
        return Fields(reader.row(schema), reader.notes)
    try:
        containers = reader.matcher.containers(schema.each)
    except ValueError as error:
        return Fields([], [note(EACH, "unconvertible", str(error))])
    if not containers and any(spec.required for spec in schema.fields):
        reader.notes.append(note(EACH, "missing", "matches nothing, and fields are required"))
    return Fields([reader.row(schema, node, entry) for entry, node in enumerate(containers)], reader.notes)


def unmatched_fields(document: Document, schema: Schema) -> list[FieldSpec]:
    """The wanted fields that match nothing, or only an empty element: the required ones if there are any, else all.

    With `each`, a field counts only if no container has it; if there is no container, that selector is the answer.
    """
    values, notes = read_fields(document, schema)
    if schema.each and not values:
        return [schema.each]
    rows = values if schema.each else [values]
    wanted = [spec for spec in schema.fields if spec.required] or schema.fields
    found = {entry["field"] for entry in notes if entry["code"] == "unconvertible"}
    return [spec for spec in wanted if spec.name not in found and all(row[spec.name] is None for row in rows)]


def columns(fields: Any) -> dict[str, Any]:
    """A record's `fields` by name. With `each`, a field's values are a list."""
    if not isinstance(fields, list):
        return fields or {}
    return {name: [row.get(name) for row in fields] for name in (fields[0] if fields else ())}


def field_changes(old: Any, new: Any) -> dict[str, dict[str, Any]]:
    """`{NAME: {"old", "new"}}` from two records' `fields`, as `columns` gives them."""
    before, after = columns(old), columns(new)
    names = (
        name
        for name in before | after
        if comparable_price(name, before.get(name)) != comparable_price(name, after.get(name))
    )
    return {name: {"old": before.get(name), "new": after.get(name)} for name in names}
