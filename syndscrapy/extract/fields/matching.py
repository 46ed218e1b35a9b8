"""What a field's selector finds on a page."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.document import Document
from syndscrapy.lazy import cached_property
from syndscrapy.settings.schema import FieldSpec
from syndscrapy.settings.selectors import json_selector

if TYPE_CHECKING:
    from syndscrapy.extract.html.xpath import XPathTree

#: For each step of a path. References repeat what they name, so a small page can hold billions.
MAX_JSON_LD_VALUES = 100_000


class Match(NamedTuple):
    """One element, attribute or value that a selector found."""

    node: LexborNode | None
    attribute: str | None = None
    #: None if it is the element's text.
    value: Any = None


class JsonItem(NamedTuple):
    """A container that a JSONPath found."""

    value: Any


def json_items(values: list[Any]) -> list[JsonItem]:
    """A path that ends at one array means its members, as if it went on with `[*]`."""
    return [JsonItem(value) for value in (values[0] if len(values) == 1 and isinstance(values[0], list) else values)]


def select(scope: LexborNode, css: str) -> list[LexborNode]:
    """The matches inside `scope`; failing those, `scope` itself if it matches."""
    nodes = {node.mem_id: node for node in scope.css(css)} if css else {scope.mem_id: scope}
    if len(nodes) > 1:
        nodes.pop(scope.mem_id, None)
    return list(nodes.values())


def inside_container(xpath: str) -> str:
    """In a container, "//a" would give every entry the first link of the page."""
    return re.sub(r"^((?:[a-z-]*\(\s*)*)//", r"\1.//", xpath)


def _objects(values: list[Any]) -> Iterator[dict[str, Any]]:
    """Outer objects first, so that a page's own product comes before those that it mentions."""
    while values:
        yield from (value for value in values if isinstance(value, dict))
        holders = (
            value.values() if isinstance(value, dict) else value for value in values if isinstance(value, dict | list)
        )
        values = [member for holder in holders for member in holder]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _follow(json_ld: list[Any], path: str) -> list[Any]:
    """A path starts with a type, found at any depth, or with a key of the outermost objects."""
    first, *steps = re.findall(r"\[\d+\]|[^.\[]+", path)
    objects = list(_objects(json_ld))
    values = [
        found
        for found in objects
        if any(re.split("[/:#]", str(name))[-1] == first for name in _listed(found.get("@type", "")))
    ]
    if not values:
        steps.insert(0, first)
        values = [
            inner for outer in json_ld if isinstance(outer, dict) for inner in (outer, *_listed(outer.get("@graph")))
        ]
    defined = {found["@id"]: found for found in objects if isinstance(found.get("@id"), str) and len(found) > 1}
    for step in steps:
        if step.startswith("["):
            values = values[int(step[1:-1]) :][:1]
            continue
        members = (member for value in values if isinstance(value, dict) for member in _listed(value.get(step)))
        values = list(islice(members, MAX_JSON_LD_VALUES + 1))
        if len(values) > MAX_JSON_LD_VALUES:
            raise ValueError(f"the JSON-LD path leads to over {MAX_JSON_LD_VALUES:,} values")
        for place, value in enumerate(values):
            if isinstance(value, dict):
                values[place] = defined.get(str(value.get("@id")), value) if len(value) == 1 else value
                values[place] = value.get("@value", values[place])
        values = [value for value in values if value is not None]
    return values


class Matcher:
    """The runner of CSS and XPath selectors on one page. Finds what fields' selectors match on one page."""

    def __init__(self, document: Document) -> None:
        assert document.tree.root is not None
        self.document = document
        self.root = document.tree.root
        #: What URLs are resolved against, and the language that settles how numbers are written.
        self.base, self.language = document.resolve("") or "", self.root.attrs.get("lang") or ""
        self._embedded: dict[tuple[int, str | None], Any] = {}

    @cached_property
    def _xpath_tree(self) -> "XPathTree":
        from syndscrapy.extract.html.xpath import XPathTree

        return XPathTree(self.root)

    def _json_values(self, text: str, container: LexborNode | JsonItem | None) -> list[Any]:
        from syndscrapy.extract.data.json_path import embedded_json, find_values

        selector = json_selector(text)
        assert selector
        if isinstance(container, JsonItem) and not selector.element:
            return find_values(selector.path, container.value)
        scope = container if isinstance(container, LexborNode) else None
        values = []
        for node in select(scope or self.root, selector.css) if scope or selector.css else ():
            if (key := (node.mem_id, selector.attribute)) not in self._embedded:
                self._embedded[key] = embedded_json(node, selector.attribute)
            values += find_values(selector.path, self._embedded[key])
        return values

    def find(self, spec: FieldSpec, container: Any = None) -> list[Match]:
        """Raises ValueError for an XPath that fails only on meeting elements, and for too many JSON-LD values."""
        if spec.kind == "json_ld":
            return [Match(None, None, value) for value in _follow(self.document.json_ld, spec.selector)]
        if spec.kind == "json_path":
            return [Match(None, None, value) for value in self._json_values(spec.selector, container)]
        if isinstance(container, JsonItem):  # it has no elements, so the page's count
            container = None
        if spec.kind == "css":
            matches = [Match(node) for node in select(container or self.root, spec.selector)]
        else:
            path = inside_container(spec.selector) if container else spec.selector
            matches = [Match(*found) for found in self._xpath_tree.find(path, container or self.root)]
        if spec.attribute is None:
            return matches
        return [
            Match(node, name.lower(), value or "")
            for node, _, _ in matches
            if node is not None
            for name, value in node.attributes.items()
            if name.lower() == spec.attribute.lower()
        ]

    def containers(self, each: FieldSpec) -> list[Any]:
        """Elements, or for a JSONPath `JsonItem`s."""
        if each.kind == "json_path":
            return json_items(self._json_values(each.selector, None))
        return [match.node for match in self.find(each) if match.node is not None and match.value is None]
