"""Putting a page together as a browser would before showing it, with no script run.

Shadow roots are attached, parts that a server streamed late take their placeholders' places, and text that a CDN
scrambled is restored. Links, fields, content and the fingerprint then all see the page that a reader sees.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.html.nesting import check_nesting

#: Shadow roots inside shadow roots.
MAX_SHADOW_DEPTH = 32

_SHADOW_ROOT = "template:is([shadowrootmode], [shadowroot])"
#: React's calls name a boundary and then its content, or for `$RS` a segment and then its placeholder.
_REACT_CALL = re.compile(r"""\$R([CRS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")
_BIG_PIPE = "data-big-pipe-replacement-for-placeholder-with-id"
SCRAMBLED_LINK = "/cdn-cgi/l/email-protection"


def _children(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))


def _content(template: LexborNode) -> list[LexborNode]:
    return [node for fragment in template.template_fragments()[:1] for node in _children(fragment)]


def _put(nodes: Iterable[LexborNode], place: LexborNode) -> None:
    """In the place's stead."""
    for node in nodes:
        place.insert_before(node, move=True)
    place.decompose(recursive=False)


def _attach_shadow_root(template: LexborNode) -> None:
    """A child for which there is no slot is not shown, but stays: a script may yet add the slot."""
    if (host := template.parent) is None:
        return
    assigned = defaultdict(list)
    for child in _children(host):
        if child.mem_id != template.mem_id:
            assigned[child.attrs.get("slot") or "" if child.is_element_node else ""].append(child)
    content = _content(template)
    _put(content, template)
    for slot in [slot for node in content if node.is_element_node for slot in node.css("slot")]:
        nodes = assigned.pop(slot.attrs.get("name") or "", [])
        if any(node.is_element_node or (node.text_content or "").strip() for node in nodes):
            for fallback in _children(slot):
                fallback.decompose(recursive=False)
            for node in nodes:
                slot.insert_child(node, move=True)


def _remove_fallback(start: LexborNode, end: str, nested: str | None = None) -> None:
    """Takes out what follows `start`, up to the comment `end`. Without that comment, nothing."""
    fallback, depth, node = list[LexborNode](), 0, start.next
    while node is not None:
        comment = node.comment_content if node.is_comment_node else None
        if comment == end and (depth := depth - 1) < 0:
            for shown in fallback:
                shown.decompose(recursive=False)
            return
        depth += bool(nested and comment and comment.startswith(nested))
        fallback.append(node)
        node = node.next


def _holds(outer: LexborNode, inner: LexborNode | None) -> bool:
    while inner is not None and inner.mem_id != outer.mem_id:
        inner = inner.parent
    return inner is not None


def _place_react_parts(tree: LexborHTMLParser) -> None:
    calls = [call for script in tree.tags("script") for call in _REACT_CALL.findall(script.text())]
    by_id = {node.id: node for node in tree.css("[id*=':']")} if calls else {}
    for kind, first, second in calls:
        place, part = (by_id.pop(name, None) for name in ((second, first) if kind == "S" else (first, second)))
        if place is not None and part is not None and not _holds(part, place):
            if kind != "S":
                _remove_fallback(place, "/$", nested="$")
            _put(_children(part), place)
            holder = part.parent  # rows are sent inside a hidden table
            (holder if holder and holder.tag == "table" else part).decompose(recursive=False)


def _place_solid_parts(tree: LexborHTMLParser) -> None:
    """Again and again, as a part may bring placeholders of its own."""
    for _ in range(MAX_SHADOW_DEPTH):
        by_id = {node.id or "": node for node in tree.tags("template")}
        if not (ready := [name for name in by_id if f"pl-{name}" in by_id]):
            return
        for name in ready:
            _remove_fallback(by_id[f"pl-{name}"], f"pl-{name}")
            _put(_content(by_id[name]), by_id[f"pl-{name}"])
            by_id[name].decompose(recursive=False)


def _place_blazor_parts(tree: LexborHTMLParser) -> None:
    for template in tree.css("blazor-ssr > template[blazor-component-id]")[:MAX_SHADOW_DEPTH]:
        name = f"bl:{template.attrs['blazor-component-id']}"
        nodes = tree.root.traverse(include_text=True) if tree.root else ()
        if start := next((node for node in nodes if node.is_comment_node and node.comment_content == name), None):
            _remove_fallback(start, f"/{name}")
            for node in reversed(_content(template)):
                start.insert_after(node, move=True)


def _place_drupal_parts(tree: LexborHTMLParser) -> None:
    places = {node.attrs["data-big-pipe-placeholder-id"]: node for node in tree.css("[data-big-pipe-placeholder-id]")}
    for script in tree.css(f"script[{_BIG_PIPE}]"):
        with suppress(ValueError, TypeError, LookupError, RecursionError):
            markup = "".join(step["data"] for step in json.loads(script.text()) if step["command"] == "insert")
            check_nesting(markup.encode())
            (part := tree.create_node("div")).inner_html = markup
            _put(_children(part), places.pop(script.attrs[_BIG_PIPE]))


def unscrambled(digits: str | None) -> str:
    """Each byte is XORed with the first."""
    try:
        key, *rest = bytes.fromhex(digits or "")
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in rest).decode(errors="replace").replace("\0", "")


def _restore_addresses(tree: LexborHTMLParser) -> None:
    """Cloudflare scrambles whatever looks like an email address, `package@1.2.3` included."""
    for node in tree.css("[data-cfemail]"):
        if text := unscrambled(node.attrs["data-cfemail"]):
            node.insert_before(text)
            node.decompose(recursive=False)
    for link in tree.css(f"a[href*='{SCRAMBLED_LINK}']"):
        link.attrs["href"] = "mailto:" + unscrambled((link.attrs["href"] or "").partition("#")[2])


def assemble(tree: LexborHTMLParser, source: bytes) -> None:
    """`source` is what the tree was parsed from. A glance at it clears most pages."""
    if b"<template" in source:
        for _ in range(MAX_SHADOW_DEPTH):
            if not (roots := tree.css(_SHADOW_ROOT)):
                break
            for template in roots:
                _attach_shadow_root(template)
        _place_react_parts(tree)
        _place_solid_parts(tree)
        _place_blazor_parts(tree)
    if _BIG_PIPE.encode() in source:
        _place_drupal_parts(tree)
    if b"data-cfemail" in source or SCRAMBLED_LINK.encode() in source:
        _restore_addresses(tree)
