"""The commands that read and trim a crawl's history. They make no request."""

import os
import sys
from collections.abc import Iterator

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, option, optional_crawl_id, switch, tag_option
from syndscrapy.cli.terminal import complain, emit, emit_json, printable, say
from syndscrapy.errors import StateError, SyndscrapyError, UsageError
from syndscrapy.records import Change, CrawlChange, to_json
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.status import counted

_COLOURS = {"removed": "red", "added": "green", "note": "cyan", "same": None}
_MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}"}
_CURSOR = click.IntRange(0, 2**62)
_CURSOR.name = "cursor: give the number that a listed change has as its `cursor`"


def _word_lines(diff: str) -> Iterator[str]:
    """The brackets keep it readable without colours."""
    from syndscrapy.change.words import word_diff

    for spans in word_diff(diff):
        marked = ((kind, _MARKS.get(kind, "{}").format(printable(text))) for kind, text in spans)
        yield "    " + "".join(click.style(text, fg=_COLOURS[kind]) for kind, text in marked)


def _show_lines(lines: Iterator[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)


def change_lines(change: Change, *, diff: bool) -> Iterator[str]:
    from syndscrapy.reports.monitoring import group_remarks, remarks_on

    if isinstance(change, CrawlChange):
        yield printable(f"{change.crawl_id}  {change.crawl_title or ''}".strip())
    yield f"{change.cursor}  {change.observed_at}  {click.style(change.change, bold=True)}  {printable(change.url)}"
    yield from (f"    {printable(remark)}" for remark in (*remarks_on(change), *group_remarks(change)))
    if diff and change.diff:
        yield from _word_lines(change.diff)


def show_change(call: Call, change: Change, *, diff: bool) -> None:
    if call.json or not sys.stdout.isatty():
        emit_json(to_json(vars(change) | ({} if diff else {"diff": None})))
    else:
        _show_lines(change_lines(change, diff=diff))


async def _show_all(call: Call, tag: str | None, *, diff: bool, everything: bool, grouped: bool) -> Exit:
    from syndscrapy.runtime.operations.all_changes import ChangeSearch, all_changes

    errors: list[SyndscrapyError] = []
    rows, _ = await all_changes(
        call.catalog, ChangeSearch(tag=tag, everything=everything, grouped=grouped), errors.append
    )
    for row in rows:
        show_change(call, row, diff=diff)
    if not (rows or call.quiet):
        say("No changes.")
    for error in errors:
        complain(str(error))
    return Exit.FAILED if errors else Exit.DONE


@command("changes")
@optional_crawl_id
@tag_option
@option("--since", metavar="CURSOR", type=_CURSOR, default=0, help="Only the changes after this one.")
@switch("diff", "Show what changed on each page.")
@option("--all/--no-all", "everything", help="Also changes of form alone, and checks that failed.")
@switch("grouped", "One row for each edit, with the other pages that show it.")
@switch("atom", "Write the latest 200 as an Atom feed.")
async def changes(
    call: Call,
    crawl_id: str | None,
    tag: str | None,
    since: int,
    diff: bool,
    everything: bool,
    grouped: bool,
    atom: bool,
) -> Exit:
    """List the pages that are new, changed or gone.

    With no ID, those of every crawl.

    \b
    Examples:
      syndscrapy changes docs --grouped --diff
      syndscrapy changes docs --since 120 | jq -r .url
      syndscrapy changes docs --atom > changes.xml
    """
    from syndscrapy.reports.exports.atom import atom_feed
    from syndscrapy.reports.groups import read_groups
    from syndscrapy.reports.history import read_changes

    if crawl_id is None:
        if since or atom:
            raise UsageError("--since and --atom need an ID, as each crawl has its own cursors and feed")
        return await _show_all(call, tag, diff=diff, everything=everything, grouped=grouped)
    if tag:
        raise UsageError("--tag chooses among all crawls, so it takes no ID")
    async with await call.catalog.open(crawl_id) as store:
        log, count = (read_groups if grouped else read_changes)(store, since, everything=everything), 0
        if atom:
            with Output(None).open() as stdout:
                stdout.write(await atom_feed(await store.manifest(), log))
            return Exit.DONE
        async for change in log:
            show_change(call, change, diff=diff)
            count += 1
        if not count and not call.quiet:
            checked = (await store.stats()).checks
            say(
                "No changes."
                if checked
                else f"Nothing has been rechecked yet; try 'syndscrapy recrawl {crawl_id} --force'."
            )
    return Exit.DONE


@command("diff")
@crawl_id_argument
@click.argument("url")
@option("--old", metavar="N", type=click.IntRange(0, 10**9), default=1, help="Changes back.  [default: 1]")
@option("--new", metavar="N", type=click.IntRange(0, 10**9), default=0, help="Changes back.  [default: 0]")
@switch("source", "Print the stored body of the --old version instead.")
async def diff_versions(call: Call, crawl_id: str, url: str, old: int, new: int, source: bool) -> None:
    """Compare two stored versions of a page.

    \b
    Examples:
      syndscrapy diff shop https://shop.example/lamp
      syndscrapy diff shop https://shop.example/lamp --old 3 --source > lamp.html
    """
    from syndscrapy.reports.history import read_difference, read_version

    async with await call.catalog.open(crawl_id) as store:
        if source:
            if (body := (await read_version(store, url, old)).body) is None:
                raise StateError("no body was stored for that version")
            if sys.stdout.isatty():
                emit(*body.decode(errors="replace").splitlines())
            else:
                with Output(None).open() as stdout:
                    stdout.write(body)
            return
        difference = await read_difference(store, url, old, new)
    if call.json:
        emit_json(to_json(difference))
        return
    say(f"{difference.url}: {difference.old_fetched_at} to {difference.new_fetched_at}")
    if not difference.diff:
        say("These versions say the same.")
    elif sys.stdout.isatty():
        _show_lines(_word_lines(difference.diff))
    else:
        emit(*difference.diff.splitlines())


@command("prune")
@crawl_id_argument
@option("--keep", metavar="N", type=click.IntRange(0, 10**9), required=True, help="Earlier versions of each page.")
async def prune(call: Call, crawl_id: str, keep: int) -> None:
    """Drop old versions of pages. The log keeps every change and its diff."""
    async with await call.catalog.open(crawl_id) as store:
        dropped = await store.prune(keep)
    if call.json:
        emit_json(to_json({"crawl_id": crawl_id, "dropped": dropped}))
    elif not call.quiet:
        say(f"Dropped {counted(dropped, 'earlier version')}.")
