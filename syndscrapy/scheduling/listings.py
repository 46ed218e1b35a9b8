"""Sitemaps and feeds as entries of the frontier."""

from syndscrapy.frontier.base import LINKED, LISTINGS, Entry
from syndscrapy.policy.urls import canonical, digest
from syndscrapy.scheduling.context import Context
from syndscrapy.store.base import Note


def listing_entry(url: str, level: int = 1, *, priority: int | None = None, date: str | None = None) -> Entry:
    """Its key is not a page's, as a link may lead to the same URL. An index's members wait until they are needed."""
    priority = (LINKED if level == 1 else LISTINGS) if priority is None else priority
    return Entry(digest(f"listing {canonical(url)}"), url, priority=priority, listing=level, listed_date=date)


def report_bound(context: Context, sentence: str) -> None:
    context.remember(Note("shortfall", f"{sentence}; the rest are not read", True))
