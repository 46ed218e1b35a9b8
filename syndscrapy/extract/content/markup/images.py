"""The real address of an image that a script loads late."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.nodes import neighbours, new_element, remove
from syndscrapy.lazy import lazy_pattern

_LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-actualsrc", "data-echo", "data-lazyload")
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_OTHER_LAZY = lazy_pattern(r".*(?:src|url|image|img|original)")
_PICTURE_FILE = lazy_pattern(r"[^\s{]+\.(?:avif|gif|jpe?g|png|svg|webp)(?:\?\S*)?", re.IGNORECASE)
_PLACEHOLDER = lazy_pattern(
    r"^\s*(?:data:|about:|#|$)|(?:^|[/_-])(?:blank|spacer|placeholder|transparent|pixel|1x1|lazy|loading|grey)[\w-]*"
    r"\.(?:gif|png|svg|jpe?g)",
    re.IGNORECASE,
)
_CANDIDATE = lazy_pattern(r"[\s,]*(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?")


def _largest(srcset: str) -> str:
    return str(max(_CANDIDATE.findall(srcset), key=lambda found: float(found[1] or 1), default=[""])[0])


def image_address(image: LexborNode) -> str:
    """As written. Lazy loaders keep a placeholder in `src`."""
    attributes = image.attributes
    if lazy := next(filter(None, map(attributes.get, _LAZY)), None):
        return lazy
    if not _PLACEHOLDER.search(source := attributes.get("src") or ""):
        return source
    holders = [image, *(parent.css("source") if (parent := image.parent) and parent.tag == "picture" else ())]
    found = [_largest(holder.attrs.get(name) or "") for holder in holders for name in _SETS]
    found += [
        value
        for name, value in attributes.items()
        if value and _OTHER_LAZY.fullmatch(name) and _PICTURE_FILE.fullmatch(value)
    ]
    return next((address for address in found if not _PLACEHOLDER.search(address)), source)


def _image_beside(fallback: LexborNode) -> LexborNode | None:
    """The image that a script would fill."""
    return next((side.css_first("img") for side in neighbours(fallback) if side.tag in ("img", "picture")), None)


def restore_images(body: LexborNode) -> None:
    for amp in body.parser.tags("amp-img"):
        if amp.css_first("img") is None:
            plain = new_element(amp, "img")
            for name in ("src", "srcset", "alt"):
                plain.attrs[name] = amp.attrs.get(name) or ""
    for fallback in body.parser.tags("noscript"):
        image = fallback.css_first("img")
        if image is None or image.attrs.get("width") in ("0", "1") or fallback.text(strip=True):
            continue  # a tracking pixel, or a notice
        if (lazy := _image_beside(fallback)) is None:
            if "alt" in image.attrs and "none" not in (image.attrs.get("style") or ""):
                fallback.insert_before(image, move=True)
        elif _PLACEHOLDER.search(image_address(lazy)):
            lazy.insert_before(image, move=True)
            remove(lazy)
