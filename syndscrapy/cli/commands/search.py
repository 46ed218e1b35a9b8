"""The search command."""

import sys
from collections.abc import Iterator
from textwrap import shorten

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import option, switch
from syndscrapy.cli.process import loading
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import DONE, to_json
from syndscrapy.search.base import DEFAULT_LIMIT, Hit
from syndscrapy.settings.groups import LINK_OPTIONS, all_but, in_groups


def _lines(hits: list[Hit]) -> Iterator[str]:
    for number, hit in enumerate(hits, 1):
        yield f"{number:>2}. {shorten(hit.title, 200) or hit.url}"
        yield from (f"    {text}" for text in (hit.url, shorten(hit.description, 300)) if text)


@command("search", all_but(*LINK_OPTIONS, *in_groups("Changes"), "store_bodies", "header"))
@click.argument("query", nargs=-1, required=True)
@option("--provider", metavar="searxng|brave|serper|tavily", help="By default, the first that is configured.")
@option("--limit", type=int, default=DEFAULT_LIMIT, show_default=True, metavar="N", help="Most hits.")
@switch("scrape", "Fetch each hit, and add its record as 'page', with Markdown.")
async def search_web(call: Call, query: tuple[str, ...], provider: str | None, limit: int, scrape: bool) -> Exit:
    """Search the web.

    Set SYNDSCRAPY_SEARXNG_URL, BRAVE_API_KEY, SERPER_API_KEY or TAVILY_API_KEY first.

    \b
    Examples:
      syndscrapy search "brass lamp" --limit 5
      syndscrapy search "asyncio timeouts" --scrape | jq -r '.[].page.markdown'
    """
    with loading():
        from syndscrapy.runtime.operations.searching import scrape_hits, search
    hits = await search(" ".join(query), provider, limit, **call.options)
    if not hits and not call.quiet:
        say("Nothing was found.")
    if not scrape:
        if call.json or not sys.stdout.isatty():
            emit_json(to_json(hits))
        else:
            emit(*_lines(hits))
        return Exit.DONE
    scraped = await scrape_hits(hits, {"include_markdown": True, **call.options})
    emit_json(to_json([each.to_dict() for each in scraped]))
    failed = [each for each in scraped if not each.page or each.page.outcome not in DONE]
    is_failure = bool(failed) and len(failed) == len(scraped)
    for each in failed:
        say(f"{'Error' if is_failure else 'Warning'}: {each.hit.url}: {each.page.cause if each.page else each.skipped}")
    return Exit.FAILED if is_failure else Exit.DONE
