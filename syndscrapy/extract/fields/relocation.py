"""Fields whose selectors stopped matching: found again through the page as it was, or reported as broken."""

from dataclasses import replace
from itertools import islice
from typing import Protocol

from selectolax.lexbor import LexborNode

from syndscrapy.errors import FetchError
from syndscrapy.extract.fields.costs import check_costs
from syndscrapy.extract.fields.likeness import Version, counterpart
from syndscrapy.extract.fields.matching import Match, Matcher, select
from syndscrapy.extract.fields.reader import Fields, Note, columns, note, read_fields
from syndscrapy.extract.fields.suggestions import suggestions
from syndscrapy.extract.fields.types import element_text
from syndscrapy.extract.html.document import parse_html
from syndscrapy.lazy import cached_property
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import EACH, FieldSpec, Schema, schema_of
from syndscrapy.settings.selectors import json_selector, read_short

#: How many of a field's old elements are looked for, and how many selectors are tried on those found.
SAMPLES = 7
MAX_TRIES = 300


class Stored(Protocol):
    """The protocol of a stored page: a record with its body, as a store's `Capture` has them."""

    @property
    def page(self) -> Page: ...
    @property
    def body(self) -> bytes | None: ...
    @property
    def encoding(self) -> str | None: ...


class _Side(Matcher):
    """One version of the page."""

    @cached_property
    def version(self) -> Version:
        return Version(self.root)

    def scopes(self, each: FieldSpec | None) -> list[LexborNode]:
        return self.containers(each) if each else [self.root]

    def matches(self, spec: FieldSpec, each: FieldSpec | None) -> list[Match]:
        containers = self.containers(each) if each else [None]
        return [match for node in containers for match in self.find(spec, node)[: None if spec.all else 1]]


def _side(stored: Stored, config: CrawlConfig) -> _Side | None:
    media = stored.page.content_type or "text/html"
    try:
        if document := parse_html(stored.body, media, stored.page.final_url, stored.encoding):
            check_costs(document, config)
    except FetchError:
        return None
    return _Side(document) if document else None


def _shown(node: LexborNode, attribute: str | None) -> str:
    return node.attributes.get(attribute) or "" if attribute else element_text(node)


def _picked(css: str, spec: FieldSpec, scopes: list[LexborNode]) -> list[LexborNode] | None:
    """None if a field of one value would have several to choose from."""
    picked = []
    for scope in scopes:
        nodes = [node for node in select(scope, css) if not spec.attribute or spec.attribute in node.attributes]
        if len(nodes) > 1 and not spec.all:
            return None
        picked += nodes
    return picked


def _inside(node: LexborNode | None, scopes: dict[int, LexborNode]) -> LexborNode | None:
    while node is not None and node.mem_id not in scopes:
        node = node.parent
    return node


def _find_again(spec: FieldSpec, old: _Side, new: _Side, was: Schema, each: FieldSpec | None) -> FieldSpec | None:
    """A selector for the counterparts of what `spec` matched. It must fit the old page's other elements too."""
    matches = old.matches(spec, was.each)
    attribute = matches[0].attribute if matches else None
    members = [match.node for match in matches if match.node is not None and _shown(match.node, attribute)]
    if not members or any(
        node and not attribute and value and value.split() != element_text(node).split() for node, _, value in matches
    ):
        return None  # an XPath picked part of an element's text, which no CSS selector can
    samples = members[:: max(len(members) // SAMPLES, 1)][:SAMPLES]
    scopes = {scope.mem_id: scope for scope in new.scopes(each)}
    found = [counterpart(node, old.version, new.version, attribute) for node in samples]
    anchors = [(node, scope) for node in found if node is not None and (scope := _inside(node, scopes)) is not None]
    if len(anchors) * 2 < len(samples):
        return None

    spec = replace(spec, kind="css", attribute=attribute)
    best, least_error = None, len(members) // 2 + 1
    known = {_shown(node, attribute) for node in members}
    for css in islice(dict.fromkeys(suggestions(*anchors[0])), MAX_TRIES):
        picked = _picked(css, spec, list(scopes.values())) or []
        error = abs(len(picked) - len(members))
        if error >= least_error or not {node.mem_id for node, _ in anchors} <= {node.mem_id for node in picked}:
            continue
        unknown = [node for node in picked if _shown(node, attribute) not in known]
        origins = (counterpart(node, new.version, old.version, attribute) for node in unknown[:SAMPLES])
        if any(node is not None and _shown(node, attribute) not in known for node in origins):
            continue  # it takes in something that was there before, and was not the field
        if error and not _explains(picked, members, old, new, attribute):
            continue
        best, least_error = replace(spec, selector=css), error
        if not error:
            break
    return best


def _explains(
    picked: list[LexborNode], members: list[LexborNode], old: _Side, new: _Side, attribute: str | None
) -> bool:
    """Whether the members that a selector leaves out have left the page."""
    kept = {_shown(node, attribute) for node in picked}
    left_out = [node for node in members if _shown(node, attribute) not in kept]
    found = (counterpart(node, old.version, new.version, attribute) for node in left_out[:SAMPLES])
    return all(node is None or _shown(node, attribute) in kept for node in found)


def _as_noted(spec: FieldSpec, mark: Note | None) -> FieldSpec:
    return replace(spec, **read_short(f"css:{mark['selector']}")) if mark and mark["selector"] else spec


def _relocate(schema: Schema, before: Page, old: _Side | None, new: _Side) -> Fields:
    marks = {mark["field"]: mark for mark in before.field_notes if mark["code"] in ("relocated", "broken")}
    had = _filled(before)
    was = Schema((), schema.each and _as_noted(schema.each, marks.get(EACH)))
    notes: list[Note] = []

    def current(spec: FieldSpec, each: FieldSpec | None) -> FieldSpec:
        if (spec.name not in had and spec.name not in marks) or new.matches(spec, each):
            return spec
        last, found = _as_noted(spec, marks.get(spec.name)), None
        # A selector that counts positions goes on matching after the element has moved, so it is never just reused.
        if last is not spec and ":nth-" not in last.selector and _picked(last.selector, last, new.scopes(each)):
            found = last
        elif old and spec.kind in ("css", "xpath"):
            found = _find_again(last, old, new, was if each else Schema(()), each)
        if found and spec.name != EACH:
            trial = read_fields(new.document, Schema((replace(found, transform=None),), each)).values
            found = found if _has_value(trial, spec.name) else None
        if not found:
            why = "nothing on the page is clearly the same element" if old else "the earlier page was not stored"
            notes.append(note(spec.name, "broken", f"{spec.selector!r} no longer matches, and {why}"))
            return spec
        suggested = found.selector + (f"@{found.attribute}" if found.attribute else "")
        notes.append(
            note(spec.name, "relocated", f"{spec.selector!r} no longer matches; use {suggested!r}", selector=suggested)
        )
        return found

    each = schema.each and current(schema.each, None)
    fields = tuple(current(spec, each) for spec in schema.fields) if new.scopes(each) else schema.fields
    values, problems = read_fields(new.document, Schema(fields, each))
    return Fields(values, notes + problems)


def _has_value(fields: object, name: str) -> bool:
    value = columns(fields).get(name)
    return any(member is not None for member in value) if isinstance(value, list) else value is not None


def _filled(page: Page) -> set[str]:
    names = {name for name in columns(page.fields) if _has_value(page.fields, name)}
    return names | {EACH} if page.fields and isinstance(page.fields, list) else names


def relocate_fields(config: CrawlConfig, old: Stored, new: Stored) -> Page:
    """The new record, with the fields that used to match relocated or marked as broken.

    Call it at every recheck that replaces a record. The old record's notes say where its fields were found, so a
    page stays relocated until the user's own selector matches again. Nothing is parsed while no field is lost.
    """
    if not config.fields or new.page.fields is None or json_selector(config.each or ""):
        return new.page
    marked = {mark["field"] for mark in old.page.field_notes if mark["code"] in ("relocated", "broken")}
    if (_filled(old.page) | marked) <= _filled(new.page) or not (side := _side(new, config)):
        return new.page
    try:
        values, notes = _relocate(schema_of(config.fields, config.each), old.page, _side(old, config), side)
    except ValueError:  # a failing XPath, which the record's notes already name
        return new.page
    return replace(new.page, fields=values, field_notes=notes)
