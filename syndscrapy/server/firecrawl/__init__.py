"""Firecrawl's v2 API, as a translation onto the server's own operations."""
