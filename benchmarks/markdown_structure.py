"""How many of a site's code blocks and table rows are intact in its Markdown.

lxml reads the source and markdown-it reads the Markdown back, so no code of the converter judges it.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from unicodedata import normalize

from lxml import html
from markdown_it import MarkdownIt
from targets import at_least, finish

from syndscrapy.extract.content.readable import to_markdown
from syndscrapy.extract.html.charset import find_encoding

READER = MarkdownIt("commonmark", {"maxNesting": 200}).enable("table")


def squeezed(element: html.HtmlElement) -> str:
    return "".join(normalize("NFKC", element.text_content()).split())


def structures(root: html.HtmlElement) -> dict[str, Counter]:
    """A block is its exact lines. A row is the characters of each filled cell, in order, without white space.

    Characters are compared in NFKC, as a superscript 2 is rightly written as one.
    A Markdown cell cannot hold a block, so code in a table is compared as part of its row.
    """
    blocks = (pre.text_content().strip("\n").rstrip() for pre in root.xpath(".//pre[not(ancestor::table)]"))
    rows = (tuple(filter(None, map(squeezed, row.xpath("td|th")))) for row in root.iter("tr"))
    return {"code blocks": Counter(filter(None, blocks)), "table rows": Counter(filter(None, rows))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--boilerplate", metavar="XPATH", help="the template's own tables and marks, which are not counted"
    )
    parser.add_argument("--verbose", action="store_true", help="show what is lost")
    arguments = parser.parse_args()
    total, kept, seconds = Counter(), Counter(), 0.0
    paths = sorted(arguments.folder.rglob("*.html"))
    for path in paths:
        body = path.read_bytes()
        started = time.process_time()
        markdown = to_markdown(body, f"https://example.com/{path.name}", encoding := find_encoding(body))
        seconds += time.process_time() - started
        source = html.fromstring(body, parser=html.HTMLParser(encoding=encoding))
        for element in source.xpath(arguments.boilerplate) if arguments.boilerplate else ():
            element.drop_tree()
        found = structures(html.fromstring(f"<div>{READER.render(markdown)}</div>"))
        for kind, wanted in structures(source).items():
            total[kind] += wanted.total()
            kept[kind] += (wanted & found[kind]).total()
            if arguments.verbose and (lost := wanted - found[kind]):
                print(path.name, kind, lost.total(), repr(next(iter(lost)))[:200])
    print(f"{len(paths):,} pages, {1000 * seconds / len(paths):.1f} ms of CPU a page")
    for kind, count in total.items():
        print(f"  {kind}: {kept[kind]:,} of {count:,} intact ({kept[kind] / count:.2%})")
        at_least(f"the share of intact {kind}", kept[kind] / count, 0.995)
    finish()


if __name__ == "__main__":
    main()
