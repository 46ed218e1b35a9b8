"""The main content of an HTML page, as text or as Markdown. Each call parses the body afresh."""

from syndscrapy.extract.content.main_content import main_content
from syndscrapy.extract.content.plain_text import plain_text
from syndscrapy.extract.html.document import Document


def to_text(body: bytes, url: str, encoding: str, *, xhtml: bool = False) -> str:
    page = Document(body, url, encoding, xhtml=xhtml).tree.body
    return plain_text(main_content(page)) if page else ""


def to_markdown(body: bytes, url: str, encoding: str, *, xhtml: bool = False) -> str:
    from syndscrapy.extract.content.markdown import markdown

    document = Document(body, url, encoding, xhtml=xhtml)
    page = document.tree.body
    return markdown(main_content(page), document.tree, document.resolve("") or url) if page else ""
