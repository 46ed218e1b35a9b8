"""How often `--offers` finds a price, and how often what a page shows agrees with what it states.

Usage: python benchmarks/offers.py FOLDER...

Each folder has `pages/` and `labels.json`, with each page's `url` and `type`. No price is labelled, so a product page's
own structured data is the reference for the reader of shown prices, which is run without it.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.offers.reader import read_offer

#: Of the shown prices that can be checked, at least so many agree. At most so many other pages get a price.
LEAST_AGREEING, MOST_STRAY = 0.8, 0.03
NOT_FOR_SALE = ("article", "forum", "documentation")


def shown_price(body: bytes, url: str) -> float | None:
    document = Document(body, url, "utf-8")
    document.json_ld, document.open_graph = [], {}
    for node in document.tree.css("[itemprop], [property]"):
        for name in {"itemprop", "property"}.intersection(node.attributes):
            del node.attrs[name]
    return read_offer(document, url).offer.price


def stated_price(body: bytes, url: str) -> float | None:
    document = Document(body, url, "utf-8")
    for node in list(document.tree.body.traverse(include_text=True)):
        if node.is_text_node and not node.parent.css_matches("h1, h1 *, [itemprop], [itemprop] *"):
            node.decompose()
    return read_offer(document, url).offer.price


def measure(folder: Path) -> bool:
    counts, seconds = Counter[str](), 0.0
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        if label["type"] not in ("product", *NOT_FOR_SALE):
            continue
        body, url = (folder / "pages" / name).read_bytes(), label["url"] or "https://example.com/"
        document, started = Document(body, url, "utf-8"), time.process_time()
        price = read_offer(document, url).offer.price
        if label["type"] != "product":
            counts.update(others=1, stray=price is not None)
            continue
        seconds += time.process_time() - started
        counts.update(products=1, priced=price is not None)
        if stated := stated_price(body, url):
            shown = shown_price(body, url)
            counts["untold" if shown is None else "agree" if shown == stated else "differ"] += 1
    print(f"{folder}: {counts['priced']} of {counts['products']} product pages get a price")
    print(f"  shown against stated: {counts['agree']} agree, {counts['differ']} differ, {counts['untold']} not told")
    print(f"  {counts['stray']} of {counts['others']} articles, forum and documentation pages get a price")
    print(f"  {1000 * seconds / counts['products']:.0f} ms of CPU for a product page")
    is_right = counts["agree"] >= LEAST_AGREEING * (counts["agree"] + counts["differ"])
    return is_right and counts["stray"] <= MOST_STRAY * counts["others"]


if __name__ == "__main__":
    results = [measure(Path(folder)) for folder in sys.argv[1:]]
    sys.exit(0 if results and all(results) else 1)
