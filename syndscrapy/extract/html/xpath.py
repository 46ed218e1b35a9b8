"""XPath over the page's one parse: lxml gets a copy of the tree, so both kinds of selector see the same elements."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from selectolax.lexbor import LexborNode

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_compile = lru_cache(maxsize=1024)(etree.XPath)


@lru_cache(maxsize=1024)
def _name(name: str) -> str:
    return re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_.-]", "_", name)


class XPathTree:
    """An lxml copy of a parsed page, on which XPath runs."""

    def __init__(self, root: LexborNode) -> None:
        self._nodes: dict[etree._Element, LexborNode] = {}
        self._elements: dict[int, etree._Element] = {}
        builder = etree.TreeBuilder()
        stack: list[LexborNode | str] = [root]
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                builder.end(node)
            elif node.is_text_node:
                builder.data(_NOT_XML.sub(" ", node.text_content or ""))
            elif node.is_element_node:
                tag = _name(node.tag or "")
                attributes = {_name(key): _NOT_XML.sub(" ", value or "") for key, value in node.attributes.items()}
                element = self._elements[node.mem_id] = builder.start(tag, attributes)
                self._nodes[element] = node
                stack += [tag, *reversed(list(node.iter(include_text=True)))]
        builder.close()

    def find(self, path: str, scope: LexborNode) -> Iterator[tuple[LexborNode | None, str | None, str | None]]:
        """Each result's element, its attribute if it is one, and its text unless it is an element."""
        try:
            results = _compile(path)(self._elements[scope.mem_id])
        except etree.XPathError as error:
            raise ValueError(f"the XPath failed: {error}") from None
        for result in results if isinstance(results, list) else [results]:
            if isinstance(result, etree._Element):
                yield self._nodes[result], None, None
            elif isinstance(result, bool | float):
                yield None, None, str(result).lower().removesuffix(".0")
            elif isinstance(result, str) and result.strip():
                parent = result.getparent() if isinstance(result, etree._ElementUnicodeResult) else None
                yield None if parent is None else self._nodes[parent], getattr(result, "attrname", None), str(result)
