"""`analyze`: all that is read from one response, in one parse.

It is pure, and knows nothing of Scrapy. Its arguments and its result can be pickled, so it can run in another process.
"""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.extract.fields.reader import Fields
from syndscrapy.extract.fields.wanted import read_file_fields, read_wanted
from syndscrapy.extract.files import File
from syndscrapy.extract.html.challenge import find_challenge
from syndscrapy.extract.html.document import Document, language_tag, parse_html
from syndscrapy.extract.html.hints import Hints, read_hints
from syndscrapy.extract.html.links import refresh_target
from syndscrapy.extract.html.load_more import unpressed_button
from syndscrapy.extract.html.render import assess_render, is_blank, is_slight
from syndscrapy.extract.html.soft_404 import says_not_found
from syndscrapy.policy.media import media_type
from syndscrapy.policy.urls import resolve, route_of
from syndscrapy.records import Headers, PageError, Render
from syndscrapy.settings.config import CrawlConfig


@dataclass(frozen=True, slots=True, kw_only=True)
class HtmlFacts:
    """What only an HTML page has."""

    canonical_url: str | None
    json_ld: list[Any]
    json_ld_errors: int
    open_graph: dict[str, list[str]]
    #: The sitemaps and feeds that it advertises.
    feeds: list[str]
    has_too_many_links: bool
    has_script: bool
    #: Its content without the boilerplate: as one line, as text nodes joined by `BOUNDARY`, and its images as written.
    text: str
    text_nodes: str
    images: list[str]
    #: Signs of a shell that scripts have yet to fill, from the weakest to the strongest.
    is_slight: bool
    has_empty_root: bool
    is_blank: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Analysis:
    """The facts of one response: its links, metadata, fields, content and fingerprint."""

    content_type: str | None
    #: Both are None if the body was not read.
    raw_sha256: str | None = None
    fingerprint: str | None = None
    #: What the user should know about the fingerprint, such as that the watch selector matches nothing.
    warning: str | None = None
    title: str | None = None
    description: str | None = None
    language: str | None = None
    links: list[str] = field(default_factory=list)
    html: HtmlFacts | None = None
    hints: Hints = field(default_factory=Hints)
    #: Whatever its status, its content is a notice that it does not exist.
    says_not_found: bool = False
    fields: Fields | None = None
    #: Names what the user wants and the page lacks.
    missing: list[str] = field(default_factory=list)
    #: Set if a test for bots stands in the page's place. Only its title and hashes are read then.
    challenge: PageError | None = None
    #: Why a document's words could not be read. It is then compared by its bytes.
    unreadable: PageError | None = None
    render: Render = field(default_factory=Render)
    #: A `data:` URL, which the browser adds to the analysis of a page that it has rendered.
    screenshot: str | None = None


def analyze(
    body: bytes | None,
    headers: Headers,
    url: str,
    rules: CrawlConfig,
    *,
    status: int = 200,
    encoding: str | None = None,
    rendered: bool = False,
    signed_in: bool = False,
) -> Analysis:
    """`body` is None if it was not read, and `encoding` if it is not text. Raises `FetchError` past a limit."""
    header = {name.lower(): value for name, value in headers}
    media = media_type(header.get("content-type"), body or b"")
    facts: dict[str, Any] = {"content_type": media}
    document = parse_html(body, media, url, encoding)
    robots = [value for name, value in headers if name.lower() == "x-robots-tag"]
    facts["hints"] = read_hints(document, robots, signed_in=signed_in or rules.has_credentials)
    fields, missing = read_wanted(document, rules) if document and 200 <= status < 300 else (None, [])
    if rules.offers and document and 200 <= status < 300:
        from syndscrapy.extract.offers.fields import with_offers  # its patterns are slow to compile

        fields = with_offers(fields, document, url, rules)
    file = File(body, media, url, encoding) if body is not None and not document else None
    button = unpressed_button(document, url) if document else None
    if body is not None:
        meaning = read_meaning(body, media, url, encoding, Rules.of(rules), document=document, file=file)
        facts.update(raw_sha256=sha256(body).hexdigest(), fingerprint=meaning.fingerprint, warning=meaning.warning)
    if document:
        facts["title"] = document.title
    if evidence := find_challenge(status, lambda name: header.get(name.decode().lower()), body or b"", document):
        return Analysis(challenge=challenge_error(evidence), **facts)
    links: list[str] = []
    facts["language"] = (document and document.language) or language_tag(header.get("content-language"))
    if document:
        facts["description"] = document.description
        links = document.links_with_routes() if rendered else document.links
        facts["says_not_found"] = says_not_found(document)
        render = assess_render(
            document,
            missing,
            route=route_of(url),
            button=button,
            can_render=rules.rendering != "never",
            expands=rules.expand,
        )
        facts.update(html=_html_facts(document), fields=fields, missing=missing, render=render)
    if file and 200 <= status < 300:
        facts["fields"] = read_file_fields(file, rules)
        if converted := file.converted:
            links = file.resolve.each(list(converted.references))
            facts.update(title=converted.title, description=converted.description, unreadable=converted.error)
            facts["language"] = language_tag(converted.language) or facts["language"]
    return Analysis(links=_with_refresh(links, header.get("refresh"), url), **facts)


def challenge_error(evidence: str) -> PageError:
    return PageError("challenge", f"the site sent a test for bots, known by {evidence}")


def _html_facts(document: Document) -> HtmlFacts:
    content, slight = document.content, is_slight(document)
    return HtmlFacts(
        canonical_url=document.canonical_url,
        json_ld=document.json_ld,
        json_ld_errors=document.json_ld_errors,
        open_graph=document.open_graph,
        feeds=document.feeds,
        has_too_many_links=document.resolve.is_cut_short,
        has_script=document.has_script,
        text=content.text,
        text_nodes=content.nodes,
        images=content.images,
        is_slight=slight,
        has_empty_root=bool(content.empty_roots),
        is_blank=slight and is_blank(document),
    )


def _with_refresh(links: list[str], refresh: str | None, url: str) -> list[str]:
    """The target of a Refresh header is the page's first link."""
    reference = refresh_target(refresh) if refresh else None
    target = resolve(reference, url) if reference else None
    return [target, *links] if target and target not in links else links
