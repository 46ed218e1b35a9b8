"""A page's forms, and what a browser would send for one."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.policy.urls import absolute

MAX_FORMS, MAX_FIELDS = 100, 1000
TYPED = frozenset({"text", "email", "tel", "number", "password", "search", "url"})

_FIELDS = "input, select, textarea, button"
_KEYS = ("id", "name", "type")
_NOT_SHOWN = re.compile(r"display:\s*none")
_UNTYPED = frozenset({"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "file"})


@dataclass(frozen=True)
class Field:
    """An input, list or button of a form."""

    #: The `type` of an input or a button, or else the tag.
    kind: str
    name: str
    value: str = field(repr=False)
    attributes: Mapping[str, str] = field(repr=False)
    #: Its place among all the fields of the page, from 1.
    position: int
    label: str
    #: Finds it in a browser, as a step's selector.
    selector: str
    #: Neither it nor what holds it is marked as hidden.
    is_shown: bool


@dataclass(frozen=True)
class Form:
    """A form, or with no `action` the fields that stand in none, which only a script can send."""

    action: str | None
    method: str
    fields: list[Field]
    attributes: Mapping[str, str]

    def of_kind(self, *kinds: str) -> list[Field]:
        return [each for each in self.fields if each.kind in kinds]

    def data(self, entered: Mapping[int, str], button: Field | None) -> list[tuple[str, str]]:
        """The names and values to send, given what was entered by each field's position and the button pressed."""
        chosen = {each.name for each in self.of_kind("radio") if each.position in entered}
        pairs = []
        for each in (each for each in self.fields if each.name):
            if each.position in entered:
                pairs.append((each.name, entered[each.position]))
            elif each.kind in ("checkbox", "radio"):
                pairs += [(each.name, each.value)] * ("checked" in each.attributes and each.name not in chosen)
            elif each.kind == "image":
                pairs += [(f"{each.name}.x", "0"), (f"{each.name}.y", "0")] * (each is button)
            elif each.kind not in ("submit", "button", "reset", "file") or each is button:
                pairs.append((each.name, each.value))
        return pairs


def _attributes(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None:
        yield (node := parent)


def _is_hidden(node: LexborNode) -> bool:
    return node.is_element_node and ("hidden" in node.attrs or bool(_NOT_SHOWN.search(node.attrs.get("style") or "")))


def _selector(node: LexborNode, position: int, uses: Counter[tuple[str, str | None]]) -> str:
    """By an attribute that no other field shares, which outlasts a script's redrawing; or else by its place."""
    for key in _KEYS:
        if (value := node.attrs.get(key)) and uses[key, value] == 1 and not re.search(r'["\\\n]', value):
            return f'{node.tag}[{key}="{value}"]'
    return f"(//input|//select|//textarea|//button)[{position}]"


def _field(node: LexborNode, position: int, selector: str) -> Field:
    attributes, kind, label = _attributes(node), node.tag or "", ""
    value, declared = attributes.get("value", ""), attributes.get("type", "").strip().lower()
    if kind == "input":
        kind, label = declared if declared in TYPED | _UNTYPED else "text", value * (declared == "submit")
        value = attributes.get("value", "on" if kind in ("checkbox", "radio") else "")
    elif kind == "button":
        kind, label = declared if declared in ("button", "reset") else "submit", node.text()
    elif kind == "textarea":
        value = node.text()
    elif option := node.css_first("option[selected]") or node.css_first("option"):
        value = _attributes(option).get("value", option.text().strip())
    label, is_shown = " ".join(label.split())[:100], not any(map(_is_hidden, [node, *_ancestors(node)]))
    return Field(kind, attributes.get("name", ""), value, attributes, position, label, selector, is_shown)


def _owner(node: LexborNode, forms: list[LexborNode]) -> int | None:
    if (name := node.attributes.get("form")) is not None:
        return next((form.mem_id for form in forms if form.id == name), None)
    for ancestor in _ancestors(node):
        if ancestor.tag == "form":
            return ancestor.mem_id
        if ancestor.tag == "table":  # a form that opens between rows is parsed as empty, and owns them all the same
            inner = ancestor.css_first("form")
            if inner is not None and not inner.css_first(_FIELDS):
                return inner.mem_id
    return None


def read_forms(tree: LexborHTMLParser, url: str) -> list[Form]:
    """In the order of the page. Disabled fields are left out, as they are never sent."""
    base = tree.css_first("base[href]")
    base_url = (absolute(base.attributes.get("href") or "", url) if base else None) or url
    nodes = tree.css("form")[:MAX_FORMS]
    owned: dict[int | None, list[Field]] = {}
    fields = tree.css(_FIELDS)[:MAX_FIELDS]
    uses = Counter((key, node.attrs.get(key)) for node in fields for key in _KEYS)
    for position, node in enumerate(fields, 1):
        each = _field(node, position, _selector(node, position, uses))
        if "disabled" not in each.attributes or each.kind in ("submit", "button"):
            owned.setdefault(_owner(node, nodes), []).append(each)
    forms = []
    for node in nodes:
        attributes = _attributes(node)
        action = absolute(attributes["action"], base_url) if attributes.get("action", "").strip() else url
        forms.append(
            Form(action, attributes.get("method", "get").strip().upper(), owned.get(node.mem_id, []), attributes)
        )
    return forms + ([Form(None, "GET", owned[None], {})] if None in owned else [])
