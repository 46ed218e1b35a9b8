"""The commands that read a crawl's results. They make no request."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.options import crawl_id_argument, option, switch
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.errors import OptionError
from syndscrapy.records import Explanation, to_json
from syndscrapy.reports.exports.formats import CHUNK_SIZE, Format
from syndscrapy.reports.exports.output import Output, ReaderLeftError
from syndscrapy.reports.status import counted
from syndscrapy.settings.groups import INCLUDE_OPTIONS

if TYPE_CHECKING:
    from syndscrapy.reports.corpus.sync import SyncReport
    from syndscrapy.reports.exports.exporter import Exporter


def _tell_of_export(call: Call, exporter: "Exporter", target: Output) -> None:
    if not call.quiet and not target.is_stream:
        say(f"Wrote {exporter.written} to {target}")
    say(*exporter.remarks)
    if exporter.next_cursor and call.json and not target.is_stream:
        emit_json(to_json({"output": str(target), "next_cursor": exporter.next_cursor}))
    elif exporter.next_cursor:
        say(f"Next time: --since {exporter.next_cursor}")


def _tell_of_sync(call: Call, report: "SyncReport") -> None:
    if call.json:
        emit_json(to_json(report))
    elif not call.quiet:
        names = {"added": report.added, "changed": report.changed, "removed": report.removed}
        emit(*(f"{kind:8}{name}" for kind in names for name in names[kind]))
        say(", ".join([*(f"{len(names[kind]):,} {kind}" for kind in names), f"{report.unchanged:,} unchanged"]))


@command("export", INCLUDE_OPTIONS)
@crawl_id_argument
@option("-o", "--output", metavar="FILE", help="Write here instead of to standard output. .gz compresses.")
@option("--format", type=click.Choice(get_args(Format)), help="By default, from the file's suffix; else jsonl.")
@switch("items", "Export the items that the spider yielded, instead of page records.")
@switch("distinct", "Leave out copies of other pages, and soft 404s.")
@option("--match", metavar="REGEX", help="Only the pages in whose URL this is found.")
@switch("sync", "Keep the folder -o in step: write and remove only what changed.")
@option("--since", metavar="CURSOR", help="Only what is new, changed or gone after this cursor; at first, 'start'.")
@option("--chunk-size", type=int, default=CHUNK_SIZE, metavar="N", help=f"Characters a chunk.  [default: {CHUNK_SIZE}]")
async def export_crawl(
    call: Call,
    crawl_id: str,
    output: str | None,
    format: Format | None,
    items: bool,
    distinct: bool,
    match: str | None,
    sync: bool,
    since: str | None,
    chunk_size: int,
) -> None:
    """Write out a crawl's results. It may still be running.

    \b
    Examples:
      syndscrapy export shop -o prices.csv
      syndscrapy export docs -o corpus/          # Markdown files and llms.txt
      syndscrapy export docs -o corpus/ --sync   # only what changed
      syndscrapy export docs --format chunks --since start
      syndscrapy export docs -o llms-full.txt
      syndscrapy export docs -o docs.warc.gz
      syndscrapy export docs -o sitemap.xml
      syndscrapy export docs --include-text | jq -r .text
    """
    if sync and (output in (None, "-") or format not in (None, "markdown") or items or since is not None):
        raise OptionError("sync", "keeps a folder of Markdown in step: give -o DIR/, and no --since, --items or format")
    from syndscrapy.reports.exports.selection import PageFilter

    only = PageFilter(distinct, match)
    target = None if sync else Output.to(output, format)
    async with await call.catalog.open(crawl_id) as store:
        if target:
            from syndscrapy.reports.exports.exporter import Exporter

            exporter = await Exporter.of(
                store, target.format, call.options, items=items, since=since, chunk_size=chunk_size, only=only
            )
            try:
                await exporter.save(target)
            except ReaderLeftError:
                return
            _tell_of_export(call, exporter, target)
        else:
            from syndscrapy.reports.corpus.sync import sync_folder

            _tell_of_sync(call, await sync_folder(store, Path(str(output)), only.keeps, only.label))
        left = (await store.stats()).queued
    if left:
        say(f"Incomplete: {counted(left, 'URL')} not fetched; see 'syndscrapy status {crawl_id}'.")


@command("report")
@crawl_id_argument
@option("-o", "--output", metavar="FILE", help="By default standard output; on a terminal, ID-report.html.")
async def report(call: Call, crawl_id: str, output: str | None) -> None:
    """Write one HTML page with charts, problems, changes and the site's tree.

    \b
    Example:
      syndscrapy report docs -o report.html
    """
    from syndscrapy.reports.html.page import report_chunks

    async with await call.catalog.open(crawl_id) as store:
        if output and output.lower().endswith((".gz", ".pdf")):
            raise OptionError("output", "a report is HTML; name it .html")
        target = Output.to(output or (f"{crawl_id}-report.html" if sys.stdout.isatty() else None), "jsonl")
        with suppress(ReaderLeftError):
            await target.write(report_chunks(store))
    if target.is_stream:
        return
    if call.json:
        emit_json(to_json({"crawl_id": crawl_id, "output": str(target)}))
    elif not call.quiet:
        say(f"Wrote {target}")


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
