"""The parts of a record that are made from its body, on request."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from syndscrapy.errors import TooDeepError
from syndscrapy.extract.files import File
from syndscrapy.extract.html.charset import decode, find_encoding
from syndscrapy.records import Page

_PROSE = ("text/plain", "text/markdown", "text/x-markdown")


def _fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _readable(html: bytes, url: str, encoding: str, names: Collection[str], **how: Any) -> dict[str, Any]:
    from syndscrapy.extract.content.readable import to_markdown, to_text

    readers = {"text": to_text, "markdown": to_markdown}
    return {name: read(html, url, encoding, **how) for name, read in readers.items() if name in names}


def read_extras(
    page: Page, body: bytes, encoding: str | None, names: Collection[str], template: Collection[str] = ()
) -> dict[str, Any]:
    """Those of `content`, `text`, `markdown` and `structured` that are named, and that this body has."""
    url, media = page.final_url, page.content_type
    file = File(body, media, url, encoding)
    parts: dict[str, Any] = {}
    if "content" in names:  # the source of whatever came as text, even if it proves to be a document
        parts["content"] = decode(body, encoding) if encoding else file.text
    if file.format == "html":
        encoding = encoding or find_encoding(body, "text/html")
        parts |= _readable(body, url, encoding, names, xhtml=media == "application/xhtml+xml", template=template)
        if "structured" in names:
            from syndscrapy.extract.html.structured import read_structured

            parts["structured"] = read_structured(body, url, encoding)
    elif "text" in names or "markdown" in names:
        if page.error and page.error.code.startswith("document_"):  # it would fail again, and perhaps as slowly
            return parts
        if file.converted and not file.converted.error:
            with suppress(TooDeepError):
                return parts | _readable(file.converted.html.encode(), url, "utf-8", names, whole=True)
        if file.text is not None:
            texts = {"text": file.text, "markdown": file.text if media in _PROSE else _fenced(file.text)}
            parts |= {name: text for name, text in texts.items() if name in names}
    return parts
