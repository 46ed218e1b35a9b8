"""A page record as one of Firecrawl's documents."""

from contextlib import suppress
from html import escape
from typing import Any

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.main_content import main_content
from syndscrapy.extract.content.readable import to_markdown
from syndscrapy.extract.fields.costs import check_selectors
from syndscrapy.extract.html.document import Document
from syndscrapy.policy.media import HTML, is_text
from syndscrapy.records import Page
from syndscrapy.server.firecrawl.bodies import Reading

#: The parts of a record that a document is made from, and the options that ask for them.
EXTRAS = ("content", "markdown")
EXTRA_OPTIONS = {f"include_{name}": True for name in EXTRAS}

_NOT_CONTENT = "script, style, noscript, template"


def has_document(page: Page) -> bool:
    """An error page is a document too, with its status. A test for bots is not."""
    return page.outcome in ("ok", "http_error")


def problem_of(page: Page) -> str:
    return page.error.message if page.error else f"it answers HTTP {page.status}"


def _outermost(root: LexborNode, selectors: list[str]) -> list[LexborNode]:
    """The matches that lie in no other, in the page's order."""
    matches = {node.mem_id: node for node in root.css(", ".join(selectors))}

    def is_nested(node: LexborNode) -> bool:
        while parent := node.parent:
            if parent.mem_id in matches:
                return True
            node = parent
        return False

    return [node for node in matches.values() if not is_nested(node)]


def _filtered(document: Document, reading: Reading) -> LexborNode | None:
    """The body, with only what the tags leave of it."""
    check_selectors(document, [*reading.include_tags, *reading.exclude_tags])
    if not (body := document.tree.body):
        return None
    for node in _outermost(body, [_NOT_CONTENT, *reading.exclude_tags]):
        if node.mem_id == body.mem_id:
            return None
        node.decompose()
    if reading.include_tags:
        kept = "".join(f"<div>{node.html}</div>" for node in _outermost(body, reading.include_tags))
        return Document(kept.encode(), "http://page.invalid/", "utf-8").tree.body
    return body


def _html_parts(page: Page, reading: Reading) -> dict[str, str]:
    """What `includeTags` names is wanted whole, wherever on the page it is."""
    xhtml, is_whole = page.content_type != "text/html", bool(reading.include_tags) or not reading.only_main_content
    document = Document((page.content or "").encode(errors="replace"), page.final_url, "utf-8", xhtml=xhtml)
    base = document.resolve("") or page.final_url
    if not (body := _filtered(document, reading)):
        return {"markdown": "", "html": ""}
    markdown = page.markdown or ""
    if is_whole or reading.exclude_tags:
        source = f'<base href="{escape(base)}">{body.html}'
        markdown = to_markdown(source.encode(errors="replace"), page.final_url, "utf-8", whole=is_whole)
    for attribute in ("href", "src"):
        for node in body.css(f"[{attribute}]"):
            if target := document.resolve(link := node.attributes[attribute] or ""):
                node.attrs[attribute] = target.partition("#")[0] + "".join(link.partition("#")[1:])
    return {"markdown": markdown, "html": (body if is_whole else main_content(body)).html or ""}


def _metadata(page: Page) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for name, values in page.open_graph.items():
        with suppress(IndexError):
            facts[name] = values[0]
    for name in ("title", "description", "url", "image", "locale", "site_name"):
        facts["og" + name.title().replace("_", "")] = facts.get(f"og:{name}")
    facts |= {"title": page.title, "description": page.description, "language": page.language}
    facts |= {"sourceURL": page.url, "url": page.final_url, "statusCode": page.status, "contentType": page.content_type}
    facts["error"] = None if page.outcome == "ok" else problem_of(page)
    return {name: value for name, value in facts.items() if value is not None}


def document_of(page: Page, reading: Reading) -> dict[str, Any]:
    """`page` has the `EXTRAS`. Change tracking compares the Markdown, so that comes with it."""
    wanted = {each.type for each in reading.formats} | ({"markdown"} if reading.format("changeTracking") else set())
    source = page.content if page.content_type in HTML or is_text(page.content_type) else None
    parts: dict[str, Any] = {"markdown": page.markdown or "", "html": source, "rawHtml": source}
    is_plain = reading.only_main_content and not (reading.include_tags or reading.exclude_tags)
    if page.content_type in HTML and ("html" in wanted or not is_plain):
        parts |= _html_parts(page, reading)
    parts |= {"links": page.links, "screenshot": page.screenshot}
    document = {name: part for name, part in parts.items() if name in wanted and part is not None}
    if page.render.needed and page.engine == "http":
        document["warning"] = "This page seems to need JavaScript: set waitFor, or start the server with --render auto."
    elif page.markdown is None:
        document["warning"] = f"No text could be read from this {page.content_type or 'answer'}."
    return document | {"metadata": _metadata(page)}
