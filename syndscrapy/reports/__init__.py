"""Exports and reports, read from a store."""
