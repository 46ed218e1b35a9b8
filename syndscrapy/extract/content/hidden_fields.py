"""The parts of a form that are no content: those that no visitor can see, such as a spam trap, and tests for bots."""

from itertools import islice

from selectolax.lexbor import LexborNode

from syndscrapy.lazy import lazy_pattern

_INVISIBLE = lazy_pattern(
    r"display:none|visibility:hidden|opacity:0(?![.\d])|(?:left|top|right|text-indent):-\d{3}|clip:rect\([01]"
    r"|(?<![a-z-])(?:max-)?(?:height|width):[01](?:px)?(?![.\d\w%])"
)
_NAMED = lazy_pattern(
    r"honey|captcha|spam|turnstile|validation[-_]container|bot[-_]?(?:field|trap|check)|(?<![a-z])hp(?![a-z])"
    r"|(?:^|\s)(?:hidden|hide|d-none|invisible|visually-?hidden|sr-only|screen-reader-text)(?:\s|$)"
)
_FIELDS = "input:not([type=hidden]), textarea, select, label"
#: What has more text than this is a part of the page, such as a closed tab, and not one field with its label.
_LONGEST = 200
_MOST_FIELDS, _LEVELS = 300, 4


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if "hidden" in attributes or attributes.get("aria-hidden") == "true":
        return True
    style = (attributes.get("style") or "").lower().replace(" ", "")
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
    return bool(_INVISIBLE.search(style) or _NAMED.search(names))


def _is_trap(field: LexborNode) -> bool:
    """A field for text that the keyboard skips, and that the browser must not fill in."""
    attributes = field.attributes
    is_text = field.tag == "textarea" or (attributes.get("type") or "text") in ("text", "email", "url")
    return is_text and attributes.get("tabindex") == "-1" and "autocomplete" in attributes


def _hidden_part(field: LexborNode) -> LexborNode | None:
    """The outermost hidden element around the field, with its label."""
    found = None
    is_choice = field.attrs.get("type") in ("checkbox", "radio") or field.tag == "select"
    node: LexborNode | None = field.parent if is_choice else field  # these are often hidden just to be restyled
    for level in range(_LEVELS):
        if node is None or node.tag in ("form", "body"):
            break
        if _is_hidden(node) or (level == 1 and _is_trap(field) and len(node.css("input, textarea, button")) == 1):
            found = node
        node = node.parent
    return found if found is not None and len(found.text(strip=True)) <= _LONGEST else None


def cut_hidden_fields(form: LexborNode) -> None:
    parts = (_hidden_part(field) for field in islice(form.css(_FIELDS), _MOST_FIELDS))
    for part in {part.mem_id: part for part in parts if part is not None}.values():
        part.decompose(recursive=False)
