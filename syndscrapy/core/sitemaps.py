"""Sitemaps and feeds as entries of the frontier."""

from syndscrapy.core.services import Services
from syndscrapy.frontier.base import LINKED, SITEMAPS, Entry
from syndscrapy.policy.urls import canonical, digest
from syndscrapy.store.notes import SHORTFALLS, NoteKind

#: By URL: the usual place of a sitemap, where robots.txt names it.
NAMED_SITEMAPS = NoteKind[bool]("named_sitemap")


def sitemap_entry(url: str, level: int = 1, *, priority: int | None = None, date: str | None = None) -> Entry:
    """Its key is not a page's, as a link may lead to the same URL. An index's members wait until they are needed."""
    priority = (LINKED if level == 1 else SITEMAPS) if priority is None else priority
    return Entry(digest(f"listing {canonical(url)}"), url, priority=priority, sitemap_level=level, listed_date=date)


def report_bound(services: Services, sentence: str) -> None:
    services.remember(SHORTFALLS.note(f"{sentence}; the rest are not read", True))
