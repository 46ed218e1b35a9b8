"""The bounds of discovery, each well above what the sitemap protocol allows."""

import re

USUAL_SITEMAP = "/sitemap.xml"

MAX_NAMED_SITEMAPS = 60_000
#: Sitemaps beneath one index, and beneath all of a crawl's indexes.
MAX_INDEX_ENTRIES, MAX_SITEMAPS = 60_000, 500_000
#: The protocol lets no index list another, yet sites do it.
MAX_LEVELS, MAX_NESTED_INDEXES = 8, 500
#: Some sites give every page a feed of its own.
MAX_FEEDS_PER_ORIGIN = 200

_LISTING_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed)[\s>]")
_SITEMAP_NAME = re.compile(r"/[^/]*(?:\.xml\.gz|sitemap[^/]*\.(?:xml|txt|gz))$", re.IGNORECASE)


def is_sitemap_or_feed(path: str, body: bytes) -> bool:
    """Whether a file that is no HTML is a sitemap or feed. The name tells where the body is packed, or was not read."""
    return bool(_LISTING_ROOT.search(body[:2048]) or _SITEMAP_NAME.search(path[-200:]))
