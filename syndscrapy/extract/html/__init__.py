"""Parsing HTML, and reading links and metadata from it."""
