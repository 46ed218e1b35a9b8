"""The local store: one SQLite file for each crawl."""
