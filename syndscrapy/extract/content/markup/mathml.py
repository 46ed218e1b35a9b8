"""Presentation MathML as TeX, for formulas that come without their source."""

from selectolax.lexbor import LexborNode

from syndscrapy.lazy import lazy_pattern

_DEEPEST = 50
#: Each takes its children, in order.
_LAYOUTS = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mover": "\\overset{{{1}}}{{{0}}}",
    "munder": "\\underset{{{1}}}{{{0}}}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
_SCRIPTS = ("msup", "msub", "msubsup")
_UNSHOWN = ("annotation", "annotation-xml", "mphantom")
_SPECIAL = lazy_pattern(r"[{}%#&$_]")
_INVISIBLE_OPERATOR = lazy_pattern("[\u2061-\u2064]")


def to_tex(node: LexborNode, depth: int = 0) -> str:
    tag = (node.tag or "").rpartition(":")[2]
    if tag in _UNSHOWN:
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > _DEEPEST:
        text = _SPECIAL.sub(r"\\\g<0>", _INVISIBLE_OPERATOR.sub("", node.text()))
        return f"\\text{{{text}}}" if tag == "mtext" and text.strip() else text.strip() or " " * (tag == "mspace")
    parts = [to_tex(child, depth + 1) for child in children]
    if tag in _LAYOUTS:
        if tag in _SCRIPTS and children[0].tag not in ("mi", "mn", "mo"):
            parts[0] = f"{{{parts[0]}}}"
        return _LAYOUTS[tag].format(*parts, "", "")
    if tag == "msqrt":
        return f"\\sqrt{{{''.join(parts)}}}"
    if tag == "mfenced":
        return f"{node.attrs.get('open', '(') or ''}{','.join(parts)}{node.attrs.get('close', ')') or ''}"
    if tag == "mtable":
        return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
    return (" & " if tag == "mtr" else "").join(parts)
