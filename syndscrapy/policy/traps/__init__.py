"""Telling which families of URLs yield nothing new."""
