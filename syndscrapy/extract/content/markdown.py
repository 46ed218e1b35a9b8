"""An element as Markdown. mdka writes it, from markup first put into the shapes that it keeps whole."""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice

from mdka import html_to_markdown_with
from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.content.markdown_tables import rebuild_table
from syndscrapy.extract.content.markup.images import image_address
from syndscrapy.extract.content.markup.nodes import new_element, remove
from syndscrapy.extract.content.markup.structure import mend_headings, mend_lists
from syndscrapy.extract.content.plain_text import code_text
from syndscrapy.extract.html.links import LinkResolver
from syndscrapy.policy.urls import absolute

#: Quotes and lists nested deeper are flattened, as each level indents every line below it.
MAX_INDENTS = 32

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#-]+)")
_NO_LANGUAGE = frozenset({"default", "none", "plaintext", "nohighlight"})
_LINKABLE = ("http:", "https:", "mailto:", "tel:", "ftp:")
_PLAIN_FRAGMENT = re.compile(r"[A-Za-z0-9_.:-]*")
_INDENTING = ("blockquote", "ul", "ol", "table")
_PARTS = ("li", "thead", "tbody", "tfoot", "tr", "td", "th")
#: mdka would escape a formula's brackets and stars, so it passes as code between two of this noncharacter.
_FORMULA_MARK = "\ufdd0"
_FORMULA = re.compile(f"(`+) ?{_FORMULA_MARK}([^{_FORMULA_MARK}]*){_FORMULA_MARK} ?\\1")
#: What would start a tag or a link's target. To TeX, a space there means nothing.
_LIVE_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(:])")


def _above(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.is_element_node:
        yield (node := parent)


def _language(pre: LexborNode) -> str:
    for node in (*pre.css("code")[:1], pre, *islice(_above(pre), 2)):
        attributes = node.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang") or (named[1] if named else "")
        if name and re.fullmatch(r"[\w+#-]+", name):
            return "" if name in _NO_LANGUAGE else name
    return ""


def _make_absolute(root: LexborNode, base: str) -> None:
    resolve = LinkResolver(base, "utf-8")

    def url_of(reference: str) -> str | None:
        """Most links differ only in a fragment that needs no escaping, and the resolver has the rest in its cache."""
        _, mark, fragment = reference.partition("#")
        if _PLAIN_FRAGMENT.fullmatch(fragment) and (address := resolve(reference)):
            return address + mark + fragment
        return absolute(reference, base)

    for node in root.css("a[href], img"):
        attributes = node.attrs
        name = "href" if node.tag == "a" else "src"
        reference = attributes.get(name) if name == "href" else image_address(node)
        url = url_of(reference or "") if reference or name == "href" else None
        if url and url.startswith(_LINKABLE):
            attributes[name] = url
        else:
            node.unwrap(delete_empty=True)


def _flatten_deep(root: LexborNode) -> None:
    depths = {root.mem_id: 0}
    deep = []
    for node in root.traverse():
        if node.mem_id != root.mem_id and (parent := node.parent) is not None:
            indents = node.tag in _INDENTING
            depths[node.mem_id] = depth = depths.get(parent.mem_id, 0) + indents
            if depth > MAX_INDENTS and (indents or node.tag in _PARTS):
                deep.append(node)
    for node in deep:
        node.insert_before(" ")
        node.unwrap(delete_empty=True)


def _is_markable(inner: LexborNode | None, outer: LexborNode | None, edge: int) -> bool:
    """Markdown reads `*` as emphasis only against a word on its inner side, or against none on its outer side."""
    inside = (inner.text_content or "")[edge:][:1] if inner is not None else ""
    outside = outer.text()[-1 - edge :][:1] if outer is not None else ""
    return inside.isalnum() or not outside.isalnum()


def _mend_inline(root: LexborNode) -> None:
    for node in root.css("a sup, a sub"):  # mdka leaves a "]" in these unescaped, which ends the link
        node.unwrap(delete_empty=True)
    for node in root.css("a") if root.css_first("a table") else ():  # and it drops the cells of a linked table
        if node.css_first("table"):
            node.unwrap()
    for node in root.css("b, strong, i, em, del, s"):
        if (first := node.first_child) is not None and (text := first.text_content or "")[:1].isspace():
            node.insert_before(" ")
            first.replace_with(text.lstrip())
        if node.tag in ("del", "s"):  # unlike emphasis, it changes the meaning, so it always stays
            continue
        ends_in_space = node.last_child is not None and (node.last_child.text_content or "")[-1:].isspace()
        if not _is_markable(node.first_child, node.prev, 0) or not (
            ends_in_space or _is_markable(node.last_child, node.next, -1)
        ):
            node.unwrap(delete_empty=True)
    for node in root.css("button, summary, code + code"):
        if node.tag != "code" or (node.prev is not None and node.prev.tag == "code"):
            node.insert_before(" ")
        if node.tag == "summary":
            node.insert_after(" ")


def _mark_formulas(root: LexborNode) -> None:
    for formula in root.css("math"):
        new_element(formula, "code", f"{_FORMULA_MARK}{formula.text()}{_FORMULA_MARK}")
        remove(formula)


def _with_formulas(text: str) -> str:
    return _FORMULA.sub(lambda formula: _LIVE_MARKUP.sub(r"\g<0> ", formula[2]), text).replace(_FORMULA_MARK, "")


def markdown(root: LexborNode, tree: LexborHTMLParser, base: str) -> str:
    """Rewrites `root`, which must itself be no table or code block, on the way."""
    mend_lists(root)
    indenting = root.css(",".join(_INDENTING))
    if len(indenting) > MAX_INDENTS and any(next(islice(_above(node), MAX_INDENTS, None), None) for node in indenting):
        _flatten_deep(root)
    for pre in reversed(root.css("pre")):
        language = _language(pre)
        named = f' class="language-{language}"' if language else ""
        pre.inner_html = f"<code{named}>{escape(code_text(pre))}</code>"
    mend_headings(root)
    _mark_formulas(root)
    _make_absolute(root, base)
    _mend_inline(root)
    for table in reversed(root.css("table")):
        rebuild_table(table, tree)
    text = html_to_markdown_with(root.inner_html or "", preserve_ids=False).strip("\n")
    return _with_formulas(text) if _FORMULA_MARK in text else text
