"""The frontier of a local crawl, in its SQLite file."""
