"""The parts of a record that are made from its body, on request."""

from collections.abc import Collection
from typing import Any

from syndscrapy.extract.html.charset import decode
from syndscrapy.policy.media import HTML, is_text
from syndscrapy.records import Page

_PROSE = ("text/plain", "text/markdown", "text/x-markdown")


def _fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}\n{text.rstrip()}\n{fence}"


def read_extras(page: Page, body: bytes, encoding: str, names: Collection[str]) -> dict[str, Any]:
    """Those of `content`, `text`, `markdown` and `structured` that are named, and that this body has."""
    url, media = page.final_url, page.content_type
    parts: dict[str, Any] = {"content": decode(body, encoding)} if "content" in names else {}
    if media in HTML:
        from syndscrapy.extract.content.readable import to_markdown, to_text

        for name, read in (("text", to_text), ("markdown", to_markdown)):
            if name in names:
                parts[name] = read(body, url, encoding, xhtml=media != "text/html")
        if "structured" in names:
            from syndscrapy.extract.html.structured import read_structured

            parts["structured"] = read_structured(body, url, encoding)
    elif is_text(media):
        if "text" in names:
            parts["text"] = decode(body, encoding)
        if "markdown" in names:
            parts["markdown"] = decode(body, encoding) if media in _PROSE else _fenced(decode(body, encoding))
    return parts
