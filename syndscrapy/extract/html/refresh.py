"""Recognising a page that is only there to send its visitor on."""

import re

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.links import refresh_target

#: A page that waits longer, or says more, is meant to be read.
MAX_DELAY, MAX_WORDS = 10, 60
#: Within this many seconds nobody could choose one of the page's other links.
_AT_ONCE = 1
_DELAY = re.compile(r"\s*(\d{1,9})")


def forwarding_target(document: Document, header: str | None) -> str | None:
    """Where its `Refresh` header or `<meta>` leads. One in `noscript` is not for a browser as most people have it."""
    meta = document.tree.css_first("meta[http-equiv=refresh i]:not(noscript *)")
    refresh = header or (meta.attrs.get("content") if meta else None) or ""
    reference, delay = refresh_target(refresh), _DELAY.match(refresh)
    if not (reference and delay and (target := document.resolve(reference))) or int(delay[1]) > MAX_DELAY:
        return None
    other_links = [link for link in document.links if link != target]
    has_more = len(document.content.text.split()) > MAX_WORDS or (other_links and (int(delay[1]) > _AT_ONCE or header))
    return None if has_more else target
