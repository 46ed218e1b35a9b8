"""Pure decisions: no Scrapy, no I/O, and the clock passed in."""
