"""Limits on other people's selectors and patterns."""
