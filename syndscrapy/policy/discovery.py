"""The bounds of discovery, each well above what the sitemap protocol allows."""

USUAL_SITEMAP = "/sitemap.xml"

MAX_NAMED_SITEMAPS = 60_000
#: Sitemaps beneath one index, and beneath all of a crawl's indexes.
MAX_INDEX_ENTRIES, MAX_SITEMAPS = 60_000, 500_000
#: The protocol lets no index list another, yet sites do it.
MAX_LEVELS, MAX_NESTED_INDEXES = 8, 500
#: Some sites give every page a feed of its own.
MAX_FEEDS_PER_ORIGIN = 200
