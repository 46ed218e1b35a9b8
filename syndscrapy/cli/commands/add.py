"""The commands that add watches and edit stored options."""

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.commands.crawl import read_seeds, seeds_file_option
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, option
from syndscrapy.cli.process import loading, stopped_by_signals
from syndscrapy.cli.summary import shortfall_lines, suggestion, watch_lines
from syndscrapy.cli.terminal import complain, emit, emit_json, say
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.records import to_json
from syndscrapy.settings.config import check_name
from syndscrapy.settings.groups import ALL_OPTIONS, all_but


@command("add", ALL_OPTIONS)
@click.argument("urls", nargs=-1)
@seeds_file_option
@option("--crawl-id", metavar="ID", help="Name the watch. If it exists with the same URL, it gets these options.")
@option("--fetch/--no-fetch", default=True, help="Make the first check now.  [default: on]")
async def add(call: Call, urls: tuple[str, ...], seeds_file: str | None, crawl_id: str | None, fetch: bool) -> Exit:
    """Watch each of these pages.

    Prints each watch's ID. 'watch' or 'serve' then keeps them all checked.

    \b
    Examples:
      syndscrapy add https://shop.example/lamp --every 1h --when 'price < 50'
      syndscrapy add --seeds-file pages.txt --schedule '0 9 * * mon-fri' --timezone Europe/London
    """
    with loading():
        from syndscrapy.monitoring.conditions import all_hold
        from syndscrapy.policy.seeds import parse_seeds
        from syndscrapy.runtime.daemon.watching import FirstChecks
        from syndscrapy.runtime.operations import lifecycle, watches
        from syndscrapy.settings.conditions import parse_condition
    pages = list(dict.fromkeys(read_seeds(urls, seeds_file)))
    parse_seeds(pages)  # a bad URL is found before any is added
    if crawl_id is not None and len(pages) > 1:
        raise OptionError("crawl_id", f"names one watch, and there are {len(pages):,} URLs")
    added = [await watches.add_watch(call.catalog, url, call.options, crawl_id) for url in pages]
    ids = list(dict.fromkeys(status.crawl_id for status in added))
    (say if call.json else emit)(*ids)
    daemon = FirstChecks(call.catalog, ids)
    if fetch:
        with stopped_by_signals(daemon.stop, say):
            await daemon.run(once=True)
    statuses = [await lifecycle.status(call.catalog, each) for each in ids]
    conditions = [parse_condition(text) for text in call.options.get("when", ())]
    for status in statuses:
        if call.json:
            emit_json(to_json(status))
        say(*(() if call.quiet else watch_lines(status)), *shortfall_lines(status.incomplete if fetch else ()))
        if conditions and not call.quiet and all_hold(conditions, status.fields):
            say("It meets --when already. An alert comes only when a value changes.")
    if daemon.stopped:
        return Exit.INTERRUPTED
    if failed := [status for status in statuses if fetch and not status.stats.done]:
        complain(f"the first check failed for {', '.join(each.crawl_id for each in failed[:5])}; the watches are kept")
        return Exit.FAILED
    if not call.quiet:
        say(suggestion("watch", call.state_dir))
    return Exit.DONE


@command("edit", all_but("merge_trailing_slash"))
@crawl_id_argument
@option("--unset", metavar="OPTION", multiple=True, help="Give this option its default again. Repeatable.")
async def edit(call: Call, crawl_id: str, unset: tuple[str, ...]) -> None:
    """Change a crawl's stored options, and fetch nothing.

    With no options it prints them, except for those that may hold a secret.

    \b
    Examples:
      syndscrapy edit lamp --title 'Brass lamp' --tags shop,home --every 15m
      syndscrapy edit lamp --unset every
    """
    with loading():
        from syndscrapy.runtime.operations import watches
    names = [name.removeprefix("--").replace("-", "_") for name in unset]
    for name in names:
        check_name(name)
        if name in call.options:
            raise UsageError(f"{name} is both given and unset")
    if not (names or call.options):
        emit_json(to_json(await watches.stored_options(call.catalog, crawl_id)))
        return
    status = await watches.edit(call.catalog, crawl_id, dict.fromkeys(names) | call.options)
    if call.json:
        emit_json(to_json(status))
    elif not call.quiet:
        say(*watch_lines(status))
