"""Downloader middlewares, one decision to a file."""
