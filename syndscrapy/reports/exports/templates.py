"""What a crawl knows of its sites' templates, for leaving them out of text and Markdown."""

import re
from collections import defaultdict
from contextlib import suppress
from weakref import WeakKeyDictionary

from syndscrapy.errors import FetchError, StoreError
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Page
from syndscrapy.store.base import Capture, Store
from syndscrapy.store.notes import NoteKind

#: Templates are learned from this many of the first records, and from at most so many pages of an origin.
SCANNED_RECORDS, SAMPLED_PAGES = 200, 12
#: Larger pages are passed over, which bounds the cost.
MAX_SAMPLE_BYTES = 200_000

#: Under the name `keys`: the keys of each origin's template. It is learned once, so a page's text stays the same.
_TEMPLATES = NoteKind[dict[str, list[str]]]("content_template")
#: `<main>` or `role="main"`. A pattern that starts with a fixed word is searched for ten times as fast.
_DECLARES_MAIN = re.compile(rb"""main(?:(?<=<main)[\s>]|(?<=role=main)|(?<=role=["']main))""")

_known: WeakKeyDictionary[Store, dict[str, list[str]]] = WeakKeyDictionary()


async def template_for(store: Store, capture: Capture) -> list[str]:
    """Empty while a crawl's first pass is under way, and for a page that marks its main content itself."""
    if not capture.body or _DECLARES_MAIN.search(capture.body):
        return []
    if store not in _known:
        _known[store] = await _TEMPLATES.get(store, "keys") or await _learn(store)
    return _known[store].get(origin_of(capture.page.final_url), [])


async def _learn(store: Store) -> dict[str, list[str]]:
    from syndscrapy.extract.content.readable import template_of
    from syndscrapy.extract.content.template import LEAST_PAGES
    from syndscrapy.extract.html.document import parse_html

    if (await store.manifest()).state == "active":
        return {}
    cursors = defaultdict(list)
    for row in await store.pages(limit=SCANNED_RECORDS):
        if (page := Page.from_json(row.json)).outcome == "ok" and page.content_type == "text/html":
            cursors[origin_of(page.final_url)].append(row.cursor)
    templates = {}
    for origin, found in cursors.items():
        if len(found) < LEAST_PAGES:
            continue
        documents = []
        for cursor in found[:: max(len(found) // SAMPLED_PAGES, 1)][:SAMPLED_PAGES]:
            sample = await store.capture(cursor)
            if len(sample.body or b"") <= MAX_SAMPLE_BYTES:
                with suppress(FetchError):
                    documents.append(parse_html(sample.body, "text/html", origin, sample.encoding))
        templates[origin] = template_of(filter(None, documents))
    if templates:
        with suppress(StoreError):  # a state that cannot be written can still be exported
            await _TEMPLATES.put(store, "keys", templates)
    return templates
