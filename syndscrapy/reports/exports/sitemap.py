"""The pages that a search engine should index, in the sitemap protocol's format."""

import re
from collections.abc import AsyncIterator, Iterable
from datetime import UTC
from email.utils import parsedate_to_datetime
from html import escape
from urllib.parse import quote

from syndscrapy.policy.urls import canonical, origin_of, split, url_key
from syndscrapy.records import Page
from syndscrapy.reports.exports.formats import ExportCounts
from syndscrapy.reports.links.references import document_of
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import Capture, Store

#: The protocol's limits, for one file and one URL.
MAX_URLS, MAX_BYTES, MAX_LOCATION = 50_000, 50 * 2**20, 2047

#: A sitemap is for the general search engines, so a rule for another crawler alone leaves a page in it.
_ADDRESSEES = ("robots", "googlebot", "bingbot")
#: The rules whose name stands before a colon, as a crawler's does.
_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NOT_IN_A_URI = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w%.~:/?@!$&'()*+,;=-]", re.ASCII)


def _document(root: str, entries: Iterable[bytes]) -> bytes:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    return b"".join([head.encode(), *entries, f"</{root}>\n".encode()])


def _location(url: str) -> str:
    _, _, path, query = split(url)
    rest = _NOT_IN_A_URI.sub(lambda match: quote(match[0], safe=""), f"{path}?{query}" if query else path)
    return origin_of(url) + rest


def _last_modified(page: Page) -> str:
    try:
        moment = parsedate_to_datetime(page.last_modified or "")
        return f"<lastmod>{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()}</lastmod>"
    except (ValueError, OverflowError):
        return ""


def _forbids_indexing(rules: str) -> bool:
    """In a header, a crawler's name and a colon address the rules that follow them."""
    addressee = "robots"
    for rule in rules.lower().split(","):
        if (named := re.match(r"\s*([a-z][\w-]*)\s*:(.*)", rule)) and named[1] not in _WITH_VALUES:
            addressee, rule = named[1], named[2]
        if addressee in _ADDRESSEES and ("noindex" in rule.split() or rule.strip() == "none"):
            return True
    return False


def _is_noindex(capture: Capture) -> bool:
    rules = [(value, "robots") for name, value in capture.headers if name.lower() == "x-robots-tag"]
    if re.search(rb"(?i)robots|(?:google|bing)bot", capture.body or b"") and (document := document_of(capture)):
        tags = (node.attributes for node in document.tree.css("meta[name][content]"))
        rules += [(tag["content"] or "", (tag["name"] or "").strip().lower()) for tag in tags]
    return any(addressee in _ADDRESSEES and _forbids_indexing(text) for text, addressee in rules)


async def _has_a_better_twin(store: Store, page: Page, merge: bool) -> bool:
    """Only a twin that is listed counts: a staging site, whose canonical URLs all lead elsewhere, keeps its pages."""
    if not page.canonical_url or canonical(page.canonical_url, merge) == canonical(page.final_url, merge):
        return False
    known = await store.lookup(url_key(page.canonical_url, merge))
    twin = known.page if known else None
    if not twin or twin.outcome != "ok" or twin.final_url == page.final_url:
        return False
    return twin.canonical_url in (None, page.canonical_url, twin.final_url)


async def _reason_to_omit(store: Store, capture: Capture, merge: bool) -> str | None:
    if capture.headers_only:
        return "files left out, being outside --content-types"
    if len(_location(capture.page.final_url)) > MAX_LOCATION:
        return f"pages left out, as their URL has over {MAX_LOCATION:,} characters"
    if _is_noindex(capture):
        return "pages left out, being marked noindex"
    if await _has_a_better_twin(store, capture.page, merge):
        return "pages left out, as their canonical URL is another page"
    return None


class Sitemap:
    """A crawl's indexable pages as sitemap files, with their index."""

    def __init__(self, store: Store, counts: ExportCounts) -> None:
        self._store = store
        self._counts = counts
        self._origin = ""

    async def parts(self) -> AsyncIterator[tuple[bytes, bool]]:
        """Each file, at least one, and whether it is the last."""
        merge = bool((await self._store.manifest()).options.get("merge_trailing_slash"))
        room = MAX_BYTES - len(_document("urlset", []))
        entries, size = list[bytes](), 0
        async for cursor, page in pages_of(self._store):
            if page.outcome != "ok":
                continue
            if reason := await _reason_to_omit(self._store, await self._store.capture(cursor), merge):
                self._counts.remarks[reason] += 1
                continue
            self._origin = self._origin or origin_of(page.final_url)
            if origin_of(page.final_url) != self._origin:
                self._counts.remarks[f"URLs that are not on {self._origin}, which search engines may ignore"] += 1
            entry = f"<url><loc>{escape(_location(page.final_url))}</loc>{_last_modified(page)}</url>\n".encode()
            if len(entries) == MAX_URLS or size + len(entry) > room:
                yield _document("urlset", entries), False
                entries, size = [], 0
            entries.append(entry)
            size += len(entry)
            self._counts.count += 1
        yield _document("urlset", entries), True

    def index(self, names: Iterable[str]) -> bytes:
        """The parts are taken to be served from the root of the site."""
        locations = (escape(f"{self._origin}/{quote(name)}") for name in names)
        return _document("sitemapindex", (f"<sitemap><loc>{url}</loc></sitemap>\n".encode() for url in locations))
