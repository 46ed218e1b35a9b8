"""Crawl a site from Python, and list its titles: `python examples/script.py URL`."""

import sys

import syndscrapy

try:
    run = syndscrapy.crawl(sys.argv[1:], max_pages=100)
except syndscrapy.SyndscrapyError as error:
    sys.exit(str(error))
for page in run.pages:
    print(page.status, page.url, repr(page.title))
for shortfall in run.incomplete:
    print("Incomplete:", shortfall, file=sys.stderr)
