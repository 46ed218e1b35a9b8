"""A crawl as a corpus for another system: full-text search, chunks, updates, and a folder kept in step."""
