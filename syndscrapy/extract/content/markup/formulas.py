"""Each formula once, as TeX between dollar signs, in a `math` element that holds only that text."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.content.markup.mathml import to_tex
from syndscrapy.extract.content.markup.nodes import (
    classes_of,
    nearby_parents,
    new_element,
    outermost,
    remove,
    renamed,
)
from syndscrapy.lazy import lazy_pattern

_SOURCE_ATTRIBUTES = ("data-math", "data-latex", "data-tex", "data-formula", "data-equation", "data-equation-content")
#: A page whose source has none of these words has no formula, which is quicker to learn than that no element is one.
_CLUES = (b"math", b"Math", b"MATH", b"atex", b"aTeX", b"data-tex", b'"tex"', b"formula", b"equation", b"mjx-")
_CANDIDATES = ",".join(
    [
        "math, mjx-container, math-renderer, script[type^='math/']",
        "[class]:is(.katex, .katex-display, .mwe-math-element, .ql-formula, .MathJax, .math, .arithmatex, .math-tex)",
        "img[alt]:is(.tex, [class*=latex], [class*=equation], [class*=math], [src*=latex], [src*=mathtex])",
        *(f"[{name}]" for name in _SOURCE_ATTRIBUTES),
    ]
)
#: Their text is TeX that a script will typeset, if it stands between delimiters.
_DELIMITED = lazy_pattern(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.DOTALL)
#: The same in running text, on a page that loads such a script. A lone `$` is more often money.
_IN_TEXT = lazy_pattern(
    r"(\\\((?:[^\\]|\\[^()]){1,2000}?\\\)|(?<!\\)\\\[(?:[^\\]|\\\\|\\[^][\\]){1,2000}?\\\]|\$\$[^$]{1,2000}\$\$)"
)
_TYPESETTER = "script[src*=mathjax i], script[src*=auto-render], script[type*=mathjax i]"
_NOT_TYPESET = frozenset({"pre", "code", "kbd", "samp", "script", "style", "textarea", "noscript", "math"})
_STYLE_WRAPPER = lazy_pattern(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_DISPLAYED = lazy_pattern(r"(?<!inline-)display(?!style)|block")
#: A general word such as `math` may name a whole section.
_LONGEST_DELIMITED = 5000
_TYPESET_SIBLINGS, _WRAPPERS = 4, 4


def _from_mathml(math: LexborNode) -> str:
    annotation = math.css_first("annotation[encoding*=tex i]")
    stated = annotation.text() if annotation else math.attrs.get("data-latex") or math.attrs.get("alttext")
    # Some publishers describe the formula in words there.
    if stated and not annotation and re.search(r"[A-Za-z]{3} [A-Za-z]{3}", stated) and "\\" not in stated:
        stated = None
    return stated or to_tex(math)


def _from_markup(markup: str) -> str:
    math = LexborHTMLParser(markup).css_first("math")
    return _from_mathml(math) if math else ""


def _source(node: LexborNode) -> str:
    """Empty if the element is no formula, or only holds some."""
    attributes, tag = node.attributes, node.tag
    names = (attributes.get("class") or "").split()
    if tag == "script":
        return _from_markup(node.text()) if "mml" in (attributes["type"] or "") else node.text()
    if tag == "math":
        return _from_mathml(node)
    if tag not in ("td", "th", "tr", "input", "body") and (
        stated := next(filter(None, map(attributes.get, _SOURCE_ATTRIBUTES)), None)
    ):
        is_flag = stated.lower() in ("true", "false", "inline", "block", "display")
        is_rendering = node.first_child is None or node.css_first(".katex, mjx-container, math, svg") is not None
        if not is_flag and (is_rendering or re.search(r"[\\^_]", stated)):
            return stated
    if tag == "img":
        alt = attributes.get("alt") or ""
        return alt if {"tex", "latex", "math"} & {*names} or re.search(r"[\\^_=]", alt) else ""
    if "ql-formula" in names:
        return attributes.get("data-value") or ""
    if tag == "mjx-container" or {"katex", "katex-display", "mwe-math-element", "MathJax"} & {*names}:
        if math := node.css_first("math"):
            return _from_mathml(math)
        if inner := node.css_first("[data-latex], img[alt]"):
            return inner.attrs.get("data-latex") or inner.attrs.get("alt") or ""
        return _from_markup(markup) if (markup := attributes.get("data-mathml")) else ""
    return _delimited_text(node)


def _delimited_text(node: LexborNode) -> str:
    texts = (child.text_content or "" for child in node.iter(include_text=True))
    text = "".join(texts).strip()
    if len(text) < _LONGEST_DELIMITED and _DELIMITED.fullmatch(text) and text.count("\\(") < 2:
        return text
    return ""


def _is_displayed(node: LexborNode, source: str) -> bool:
    """On a line of its own. In a cell there is no room for one."""
    attributes = node.attributes
    if any(parent.tag in ("td", "th") for parent in nearby_parents(node)):
        return False
    return (
        source.startswith(("\\[", "$$", "\\begin"))
        or attributes.get("display") in ("block", "true")
        or bool(_DISPLAYED.search(f"{attributes.get('class')} {attributes.get('type')}"))
        or node.css_first(".katex-display, math[display=block]") is not None
    )


def _remove_typeset_copies(script: LexborNode) -> None:
    """MathJax 2 puts a preview and its own rendering in front of the script."""
    node = script.prev
    for _ in range(_TYPESET_SIBLINGS):
        if (copy := node) is None:
            return
        node = copy.prev
        if copy.is_element_node and re.match("MathJax|mjx-|katex", classes_of(copy)):
            remove(copy)
        elif not copy.is_empty_text_node:
            return


def _replace(node: LexborNode, source: str) -> LexborNode:
    is_displayed = _is_displayed(node, source := source.strip())
    source = re.sub(r"(?<!\\)%.*\n|% *\]\]>", "\n", source)  # a comment would swallow the rest of one line
    if wrapped := _DELIMITED.fullmatch(source) or _STYLE_WRAPPER.fullmatch(source):
        source = wrapped[wrapped.lastindex or 0]
    mark = "$$" if is_displayed else "$"
    if node.tag == "script":
        _remove_typeset_copies(node)
    formula = new_element(node, "math", f"{mark}{' '.join(source.split())}{mark}")
    if is_displayed:
        new_element(formula, "p").insert_child(formula, move=True)
    remove(node)
    return formula


def _has_script_after(node: LexborNode) -> bool:
    """MathJax 2's rendering, whose source follows it."""
    holders = (node, *islice(nearby_parents(node), 1))
    return "MathJax" in classes_of(node) and any(
        (after := holder.next) is not None and after.tag == "script" and "math/" in (after.attrs.get("type") or "")
        for holder in holders
    )


def _mark_running_text(body: LexborNode) -> None:
    for node in [node for node in body.traverse(include_text=True) if node.is_text_node]:
        parts = _IN_TEXT.split(node.text_content or "")
        if len(parts) > 1 and _NOT_TYPESET.isdisjoint(parent.tag for parent in nearby_parents(node)):
            for words, formula in zip(parts[::2], parts[1::2], strict=False):
                node.insert_before(words)
                _replace(new_element(node, "span"), formula)
            node.replace_with(parts[-1])


def simplify_formulas(body: LexborNode) -> None:
    source = body.parser.raw_html
    if not any(clue in source for clue in _CLUES):
        return
    seen: set[int] = set()
    for _ in range(_WRAPPERS):  # one that states no source is passed over, and the next round looks inside it
        if not (nodes := outermost(node for node in body.css(_CANDIDATES) if node.mem_id not in seen)):
            break
        for node in nodes:
            seen.add(node.mem_id)
            if _has_script_after(node):
                remove(node)
            elif (tex := _source(node)).strip():
                seen.add(_replace(node, tex).mem_id)
    if body.parser.css_first(_TYPESETTER):
        _mark_running_text(body)
    for script in body.css(".katex .msupsub") if b"msupsub" in source else ():  # KaTeX's drawing, with no source
        renamed(script, "sub" if script.css_first(".vlist-t2") else "sup")
