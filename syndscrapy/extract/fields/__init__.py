"""Typed fields, read from a page with selectors."""
