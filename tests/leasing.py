"""Shorthand for driving a frontier."""

from syndscrapy.frontier.base import Entry, Hop, Postponement, Settlement
from syndscrapy.policy.urls import url_key
from syndscrapy.records import Page, Redirect
from syndscrapy.store.base import Capture


def url(name):
    """ "a/1" is http://a/1."""
    return f"http://{name}"


def entries(*names, **fields):
    return [Entry(url_key(url(name)), url(name), **fields) for name in names]


def names(leases):
    return [lease.url.removeprefix("http://") for lease in leases]


def fetched(lease, *links, outcome="ok", status=200, items=(), **evidence):
    if lease.duplicate_status:
        outcome = "duplicate"
    page = Page(
        url=lease.url,
        final_url=lease.target,
        redirects=lease.redirects,
        outcome=outcome,
        status=status,
        depth=lease.depth,
        parent_url=lease.parent_url,
        links=[url(link) for link in links],
        raw_sha256=evidence.pop("raw_sha256", None),
    )
    return Settlement(lease, Capture(page, **evidence), entries(*links), items)


def redirected(lease, name):
    hop = Hop(url(name), url_key(url(name)), [*lease.redirects, Redirect(lease.target, 301)])
    return Settlement(lease, Postponement(hop=hop))


async def take(frontier, limit=100):
    return (await frontier.lease(limit)).leases


async def records(store):
    pages = [Page.from_json(row.json) async for rows in store.batches() for row in rows]
    by_name = dict(zip(names(pages), pages, strict=True))
    assert len(by_name) == len(pages), "a URL has two records"
    return by_name
