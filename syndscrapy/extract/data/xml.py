"""Parsing XML safely, and finding its elements by CSS or XPath."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from html import escape
from html.entities import html5
from typing import Any

from cssselect import GenericTranslator, SelectorError, parse
from cssselect.xpath import XPathExpr
from lxml import etree

from syndscrapy.lazy import cached_property

_ESCAPE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\d+;|#x[\da-fA-F]+;)(\w+;)?", re.DOTALL)
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


def _mended(found: re.Match[str]) -> str:
    if found[0][0] == "<":
        return found[0]
    return escape(html5.get(found[1] or "", found[0]))


def parse_xml(source: bytes | str, *, lenient: bool = False) -> etree._Element | None:
    """None if it is not XML. No entity is expanded, nothing is fetched, and elements nest at most 256 deep.

    `lenient` is for feeds, which are often written as if they were HTML: with `&nbsp;`, or a bare `&`.
    """
    if isinstance(source, str):
        source = _DECLARATION.sub("", source)
        source = (_ESCAPE.sub(_mended, source) if lenient else source).encode(errors="replace")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, recover=lenient)
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(source, parser)
        if root is not None and next(root.iter(etree.Entity), None) is None:
            return root
    return None


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def written_name(element: etree._Element) -> str:
    return f"{element.prefix}:{local_name(element)}" if element.prefix else str(element.tag).rpartition("}")[2]


def text_of(element: etree._Element) -> str:
    """Fields of a record are kept apart, and marked-up prose is kept together."""
    is_prose = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
    return " ".join(("" if is_prose else " ").join(element.itertext()).split())


def _attributes(element: etree._Element) -> str:
    pairs = sorted((name.rpartition("}")[2], value) for name, value in element.items())
    return "".join(f' {name}="{escape(value)}"' for name, value in pairs)


def xml_lines(element: etree._Element, indent: str = "") -> Iterator[str]:
    """The element in one fixed layout, whatever its white space, quotes and order of attributes were."""
    name = written_name(element)
    start, text = f"{indent}<{name}{_attributes(element)}>", (element.text or "").strip()
    if not len(element) and "\n" not in text:
        yield f"{start}{text}</{name}>"
        return
    yield start
    yield from _text_lines(text, indent)
    for child in element:
        yield from xml_lines(child, indent + "  ")
        yield from _text_lines(child.tail or "", indent)
    yield f"{indent}</{name}>"


def _text_lines(text: str, indent: str) -> Iterator[str]:
    return (f"{indent}  {line.strip()}" for line in text.splitlines() if line.strip())


class _Translator(GenericTranslator):
    """Reads names as people type them: in any letter case, and without a prefix where that leaves no doubt."""

    def __init__(self, names: set[str]) -> None:
        super().__init__()
        self._exact, self._local = defaultdict(list), defaultdict(list)
        for name in sorted(names):
            self._exact[name.lower()].append(name)
            self._local[name.lower().rpartition(":")[2]].append(name)

    def xpath_element(self, selector: Any) -> XPathExpr:
        if not selector.element:
            return XPathExpr()
        wanted = selector.element if selector.namespace in (None, "*") else f"{selector.namespace}:{selector.element}"
        names = self._exact[wanted.lower()] or self._local[wanted.lower()]
        if len(names) == 1 and ":" not in names[0]:
            return XPathExpr(element=names[0])
        return XPathExpr().add_condition(" or ".join(f"name() = '{name}'" for name in names) or "false()")


class XmlTree:
    """An XML document to select from. Elements of a default namespace go by their plain names, others by prefix."""

    def __init__(self, root: etree._Element) -> None:
        self.root = root
        self._prefixes: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        for element in root.iter(etree.Element):
            if not element.prefix and element.tag.startswith("{"):
                element.tag = local_name(element)
            self._prefixes |= {prefix: address for prefix, address in element.nsmap.items() if prefix and address}

    @cached_property
    def _translator(self) -> _Translator:
        return _Translator({written_name(element) for element in self.root.iter(etree.Element)})

    def without(self, selector: str) -> "XmlTree":
        """A copy, without the elements that match."""
        copy = XmlTree(deepcopy(self.root))
        for element in copy.css(selector):
            element.clear(keep_tail=True)
            element.tag = "removed-by-selector"
        etree.strip_elements(copy.root, "removed-by-selector", with_tail=False)
        return XmlTree(copy.root)

    def xpath(self, path: str, scope: etree._Element | None = None) -> list[Any]:
        """Elements and plain values. Raises ValueError if the path fails."""
        try:
            found = (self.root if scope is None else scope).xpath(path, namespaces=self._prefixes)
        except etree.XPathError as error:
            raise ValueError(f"the XPath failed: {error}") from None
        return found if isinstance(found, list) else [found]

    def css(self, selector: str, scope: etree._Element | None = None) -> list[etree._Element]:
        """The matches inside `scope`; failing those, `scope` itself if it matches."""
        if selector not in self._paths:
            try:
                self._paths[selector] = " | ".join(map(self._translator.selector_to_xpath, parse(selector)))
            except SelectorError as error:
                raise ValueError(f"the selector does not apply to XML: {error}") from None
        found = self.xpath(self._paths[selector], scope)
        return [element for element in found if element is not scope] or found
