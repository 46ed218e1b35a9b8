"""The command that searches a crawl's stored pages."""

import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.options import crawl_id_argument, option
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import to_json

if TYPE_CHECKING:
    from syndscrapy.reports.corpus.find import PageHit

PROGRESS_SECONDS = 5


def hit_lines(hits: Iterable["PageHit"]) -> Iterator[str]:
    for hit in hits:
        yield from (hit.title or hit.url, f"  {hit.url}", f"  {hit.snippet}", "")


@command("find")
@crawl_id_argument
@click.argument("words", nargs=-1, required=True)
@option("--limit", type=int, default=10, metavar="N", help="The most hits to give.  [default: 10]")
@option("--offset", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Hits to skip.")
async def find_pages(call: Call, crawl_id: str, words: tuple[str, ...], limit: int, offset: int) -> None:
    """Search a crawl's stored pages and documents for all of WORDS, best hit first.

    Letter case, accents and punctuation do not matter. The first search builds the index.

    \b
    Examples:
      syndscrapy find docs rewiring a chandelier
      syndscrapy find docs 'café' --limit 3 --json
    """
    from syndscrapy.reports.corpus.find import find
    from syndscrapy.reports.status import counted

    told_at = time.monotonic()

    def tell(pages: int) -> None:
        nonlocal told_at
        if not call.quiet and time.monotonic() - told_at > PROGRESS_SECONDS:
            told_at = time.monotonic()
            say(f"Indexed {counted(pages, 'page')} so far; later searches index only what is new.")

    async with await call.catalog.open(crawl_id) as store:
        hits = await find(store, " ".join(words), limit, offset, tell)
        left = (await store.stats()).queued
    if call.json:
        emit_json(to_json(hits))
    else:
        emit(*hit_lines(hits))
    if not hits and not call.quiet:
        say("No stored page has all of these words.")
    if left:
        say(f"Incomplete: {counted(left, 'URL')} not fetched; see 'syndscrapy status {crawl_id}'.")
