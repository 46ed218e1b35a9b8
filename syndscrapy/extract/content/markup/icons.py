"""Icons: one that answers a question becomes a word or a sign, and the name of any other stays out of the text."""

import re
from collections.abc import Iterable
from zlib import crc32

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.nodes import nearby_parents, outermost, remove, short_text
from syndscrapy.lazy import lazy_pattern

#: The elements that are icons, or in which any are looked for.
ICON_TAGS = frozenset({"svg", "i", "table"})
#: Fonts that draw an icon in place of its name.
_FONTS = (
    "[class*=material-icons], [class*=material-symbols], .google-symbols, .v-icon, .q-icon, "
    "[class*=icon i][aria-hidden=true]"
)
_LIGATURES = f"mat-icon, md-icon, :is(i, span)[class]:is({_FONTS})"
#: Spans abound, so only those whose class could be a font's are tried against each font.
_SPANS = f"span:is(:empty, [role=img], [class*=icon i]:is({_FONTS}), [class*=-symbols i]:is({_FONTS}))"
_ICONS = f"svg, i:is(:empty, {_FONTS}), {_SPANS}"
_CUSTOM_ICONS = ("ion-icon", "iconify-icon", "mat-icon", "md-icon")
#: Quicker to look for than the icons themselves.
_ICON_CLUES = "svg, i, mat-icon, ion-icon, iconify-icon, span:empty, span[class*=material], span[role]"
_NAME = lazy_pattern(r"[a-z][a-z0-9_]+|[\ue000-\uf8ff]")
_NAMING_ATTRIBUTES = ("class", "name", "icon", "data-icon", "data-lucide", "data-feather", "data-testid")
_CAMEL_HUMP = lazy_pattern(r"(?<=[a-z])(?=[A-Z])")
_SIGNS = {
    "✗": lazy_pattern(r"\b(?:times|xmark|x(?! \d)|close|cross|cancel|ban|unavailable|not included|no$)\b"),
    "✓": lazy_pattern(r"\b(?:check2?|checkmark|tick|done|yes)\b"),
}
_SIGN_FILE = lazy_pattern(
    r"(?:^|/)(?:(?:icon|ico|red|green|gr[ae]y)[-_]?)*(tick|check|checkmark|yes|cross|xmark|no)"
    r"(?:[-_]?(?:icon|mark|red|green|gr[ae]y|small|\d+))*\.(?:png|gif|svg|webp)\b",
    re.IGNORECASE,
)
_SCREEN_READER_TEXT = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"
_CELLS = ("td", "th", "dd")
_LONGEST_LABEL = 60


def _sign(icon: LexborNode, text: str) -> str:
    """A tick or a cross, if the icon's name says that it is one."""
    attributes = icon.attributes
    names = [text, *(attributes.get(name) or "" for name in _NAMING_ATTRIBUTES)]
    if icon.tag == "svg" and (use := icon.css_first("use")):
        names += [(value or "").rpartition("#")[2] for key, value in use.attributes.items() if key.endswith("href")]
    # Utility classes such as `overflow-x-auto` name no icon.
    kept = (name for name in " ".join(names).split() if not re.search(r"(?:overflow|translate|gap|space)-x", name))
    words = re.sub(r"[\W_]+", " ", _CAMEL_HUMP.sub(" ", " ".join(kept))).lower().strip()
    return next((sign for sign, pattern in _SIGNS.items() if pattern.search(words)), "")


def _label(icon: LexborNode) -> str:
    title = icon.css_first("title") if icon.tag == "svg" else None
    label = icon.attrs.get("aria-label") or icon.attrs.get("title") or (title.text() if title else "")
    return " ".join(label.split())[:_LONGEST_LABEL]


def _holder(icon: LexborNode) -> LexborNode | None:
    """The cell or item in which the icon states something. In a link or a button it only decorates."""
    for parent in nearby_parents(icon):
        if parent.tag in ("a", "button", "pre", "summary"):
            return None
        if parent.tag in (*_CELLS, "li") or parent.attrs.get("role") in ("cell", "gridcell"):
            return parent
    return None


def _meaning(icon: LexborNode, name: str) -> str:
    if (holder := _holder(icon)) is None:
        is_stated = icon.attrs.get("role") == "img" and re.search(r"\d (?:out )?of \d|\d ?/ ?\d", _label(icon))
        return _label(icon) if is_stated else ""  # a rating
    sign = _sign(icon, name)
    if holder.tag == "li":
        return (_label(icon) if icon.attrs.get("role") == "img" else "") or sign
    # Words for screen readers say it best, but are cut from the content along with all else that is not shown.
    if short_text(holder) is not None and (spoken := holder.css_first(_SCREEN_READER_TEXT)):
        remove(spoken)
        return spoken.text().strip() or sign
    return _label(icon) or next(filter(None, map(_own_label, (icon.parent, holder))), "") or sign


def _own_label(node: LexborNode | None) -> str:
    """Of an element that holds nothing but the icon."""
    return _label(node) if node is not None and short_text(node) == "" else ""


def _drawing(icon: LexborNode) -> str:
    """Stands for an icon that has no name, but is all that its cell shows."""
    holder = _holder(icon)
    if holder is None or holder.tag == "li" or short_text(holder) != "":
        return ""
    shape = "".join(node.attrs.get(name) or "" for node in icon.css("*") for name in ("d", "points", "href"))
    return f"[icon {crc32(shape.encode()):08x}]" if shape else ""


def _icon_selector(body: LexborNode) -> str:
    """A selector is slow to look for a custom element that the page lacks, which `tags` knows at once."""
    return ", ".join([_ICONS, *filter(body.parser.tags, _CUSTOM_ICONS)])


def name_icons(root: LexborNode) -> None:
    """For comparing versions. It runs on every page, so it looks only where the icons that matter are."""
    tables = "table" if root.tag == "body" else "tr, td"
    _name_icons_in(root.css(f"svg:not(a *, button *), i:not(a *, button *), {tables}"))


def name_page_icons(body: LexborNode, elements: Iterable[tuple[str, LexborNode]]) -> None:
    """The same, given the page's elements with `ICON_TAGS`, in order. If all are tables, that spares a walk."""
    found = [(tag, node) for tag, node in elements if tag in ICON_TAGS]
    if all(tag == "table" for tag, _ in found):
        _name_icons_in([node for _, node in found])
    else:
        name_icons(body)


def _name_icons_in(nodes: list[LexborNode]) -> None:
    for node in outermost(nodes):
        if node.tag in ("table", "tr", "td"):
            if node.css_first(_ICON_CLUES):
                _simplify(node.css(", ".join([_ICONS, *_CUSTOM_ICONS])), drawings=True)
        elif node.tag == "svg" or (node.attributes and (node.first_child is None or node.css_matches(_LIGATURES))):
            _simplify([node], drawings=True)


def simplify_icons(body: LexborNode) -> None:
    _simplify(body.css(_icon_selector(body)))
    for node in body.css("td input[type=checkbox][disabled], td img"):
        if (cell := _holder(node)) is not None and short_text(cell) == "" and (sign := _pictured_sign(node)):
            node.insert_before(sign)
            remove(node)


def _pictured_sign(node: LexborNode) -> str:
    """Of a box that only shows a state, or a picture that has no words but its file's name."""
    if node.tag == "input":
        return "✓" if "checked" in node.attributes else "✗"
    named = not node.attrs.get("alt") and _SIGN_FILE.search(node.attrs.get("src") or "")
    return next((sign for sign, name in _SIGNS.items() if name.search(named[1].lower())), "") if named else ""


def _simplify(icons: list[LexborNode], *, drawings: bool = False) -> None:
    for icon in outermost(icons) if len(icons) > 1 else icons:
        text = "" if icon.tag == "svg" else short_text(icon)
        if text is None or (text and not _NAME.fullmatch(text)):
            continue  # an emoji, or words in an element that is only named after its icon
        if icon.tag != "svg" and not text and not icon.attributes:
            continue
        if meaning := _meaning(icon, text) or (drawings and _drawing(icon)):
            icon.insert_before(f" {meaning} ")
        if text:
            remove(icon)


def name_images_in_cells(root: LexborNode) -> None:
    """For plain text, in which a cell that holds only a picture of a tick would be empty."""
    for image in root.css("td img[alt]"):
        if (cell := _holder(image)) is not None and short_text(cell) == "":
            image.insert_before((image.attrs["alt"] or "")[:_LONGEST_LABEL])
