"""The commands that read a crawl's results. They make no request."""

from typing import get_args

import click

from syndscrapy.cli.managing import crawl_id_argument
from syndscrapy.cli.options import Call, command, switch
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.errors import StateError
from syndscrapy.records import EXTRAS, Explanation, to_json
from syndscrapy.reports.export import Format, export
from syndscrapy.reports.output import Output, ReaderLeftError
from syndscrapy.reports.status import counted
from syndscrapy.settings.config import CrawlConfig


@command("export", [f"include_{name}" for name in EXTRAS])
@crawl_id_argument
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@click.option("--format", type=click.Choice(get_args(Format)), help="By default, from the file's suffix; else jsonl.")
@switch("items", "Export the items that the spider yielded, instead of page records.")
async def export_crawl(call: Call, crawl_id: str, output: str | None, format: Format | None, items: bool) -> None:
    """Write out a crawl's records. It may still be running.

    \b
    Examples:
      syndscrapy export docs -o pages.jsonl
      syndscrapy export docs --include-content | jq -r .content
    """
    target = Output.to(output, format)
    async with await call.catalog.open(crawl_id) as store:
        manifest = await store.manifest()
        stored, config = CrawlConfig(**manifest.options), CrawlConfig(**{**manifest.options, **call.options})
        if set(config.extras()) - {"headers"} and not stored.keeps_bodies:
            raise StateError(f"crawl {crawl_id!r} ran with --no-store-bodies, so it has no content to include")
        try:
            with target.open() as file:
                count = await export(store, file.write, target.format, config.extras(), items=items)
        except ReaderLeftError:
            return
        left = (await store.stats()).queued
    if not call.quiet and not target.is_stream:
        say(f"Wrote {counted(count, 'item' if items else 'record')} to {target.path}")
    if left:
        say(f"Incomplete: {counted(left, 'URL')} not fetched; see 'syndscrapy status {crawl_id}'.")


def explanation_lines(explanation: Explanation) -> list[str]:
    return [f"{explanation.url}: {explanation.verdict}", *(f"  - {reason}" for reason in explanation.reasons)]


@command("explain")
@crawl_id_argument
@click.argument("url")
async def explain_url(call: Call, crawl_id: str, url: str) -> None:
    """Say why a URL was fetched, is queued, or was skipped."""
    from syndscrapy.reports.explain import explain

    async with await call.catalog.open(crawl_id) as store:
        explanation = await explain(store, url)
    if call.json:
        emit_json(to_json(explanation))
    else:
        emit(*explanation_lines(explanation))


COMMANDS = (export_crawl, explain_url)
