"""Scrapy signals that syndscrapy sends. Connect to them with `crawler.signals.connect`."""

__all__ = ["change_found", "page_skipped", "page_stored"]

#: A page record has become durable. Arguments: `page`, `spider`.
page_stored = object()

#: A URL was refused by robots.txt or the egress policy, and has no record. Arguments: `url`, `skip`, `spider`.
page_skipped = object()

#: A recheck has added to the change log. Arguments: `change`, `spider`.
change_found = object()
