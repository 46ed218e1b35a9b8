"""The commands that recheck a crawl."""

import asyncio
import shlex
import signal
import time
from collections.abc import Iterator
from functools import partial

import click

from syndscrapy.cli.changes import show_change
from syndscrapy.cli.fetching import _loading_scrapy
from syndscrapy.cli.managing import crawl_id_argument
from syndscrapy.cli.options import Call, command, switch
from syndscrapy.cli.terminal import Exit, emit_json, say
from syndscrapy.records import NOTABLE, Change, Recrawl, timestamp, to_json
from syndscrapy.reports.status import counted
from syndscrapy.settings.groups import all_but

_OPTIONS = all_but("merge_trailing_slash")

_notify = click.option(
    "--notify", metavar="APPRISE_URL", multiple=True, help="Also tell this chat, mail or push service. Repeatable."
)


def recrawl_lines(result: Recrawl) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {name}" for name, count in result.counts.items() if count)
    yield f"Checked {counted(result.checked, 'page')}" + (f": {counts}" if counts else "")
    for edit, count in result.template_edits.items():
        yield f"Template, on {counted(count, 'page')}: {edit}"


def _next_step(result: Recrawl, state_dir: str | None) -> Iterator[str]:
    place = f" --state-dir {shlex.quote(state_dir)}" if state_dir else ""
    if result.changes:
        yield f"Next: syndscrapy changes {result.crawl_id} --diff{place}"
    elif result.counts["failed"]:
        yield f"Next: syndscrapy changes {result.crawl_id} --all{place}"
    elif result.next_check_at and result.next_check_at > timestamp():
        yield f"The next check is due at {result.next_check_at}; --force checks every page now."


@command("recrawl", _OPTIONS)
@crawl_id_argument
@switch("force", "Check every page, due or not.")
@click.option("--limit", metavar="N", type=click.IntRange(1, 10**12), help="Check at most this many known pages.")
@_notify
@switch("strict", "Exit with status 3 if any page could not be checked.")
async def recrawl(
    call: Call, crawl_id: str, force: bool, limit: int | None, notify: tuple[str, ...], strict: bool
) -> Exit:
    """Check the pages that are due, and fetch new ones.

    It keeps the crawl's stored options, except for those given here.

    \b
    Examples:
      syndscrapy recrawl docs --force
      syndscrapy recrawl shop --force --watch-selector .price
    """
    with _loading_scrapy():
        from syndscrapy.cli.running import _run
        from syndscrapy.runtime import monitoring
        from syndscrapy.runtime.notices import Notifier
        from syndscrapy.runtime.watching import send_changes
    notifier = None
    if notify:
        async with await monitoring.open_rechecks(call.catalog, crawl_id, call.options) as job:
            notifier = Notifier(notify, job.crawl.config)
    run = partial(_run, call, stream=None)
    result = await monitoring.recrawl(call.catalog, crawl_id, call.options, force=force, limit=limit, run=run)
    if call.json:
        emit_json(to_json(result))
    if not call.quiet:
        say(*recrawl_lines(result))
    if result.incomplete:
        say("Incomplete:", *(f"  - {line}" for line in result.incomplete))
    if not call.quiet:
        say(*_next_step(result, call.state_dir))
    if result.stop_reason in ("interrupted", "paused"):
        return Exit.INTERRUPTED
    if not await send_changes(call.catalog, crawl_id, notifier, at_once=True):
        say("Error: some changes were not delivered; the next recrawl or watch sends them.")
        return Exit.FAILED
    if result.stop_reason:
        return Exit.FAILED
    return Exit.PAGES_FAILED if strict and result.counts["failed"] else Exit.DONE


@command("watch", _OPTIONS)
@crawl_id_argument
@_notify
async def watch(call: Call, crawl_id: str, notify: tuple[str, ...]) -> Exit:
    """Keep checking each page when it is due, and print each change.

    \b
    Examples:
      syndscrapy watch docs
      syndscrapy watch shop --budget 2000 --webhook https://hooks.example/lamps
    """
    with _loading_scrapy():
        from syndscrapy.runtime.watching import Watch

    def show(change: Change) -> None:
        if change.change in NOTABLE:
            show_change(call, change, diff=True)
        elif change.change == "failed":
            say(f"Could not check {change.url}: {change.note}")

    watching = Watch(call.catalog, crawl_id, show)
    due = await watching.configure(call.options, notify)
    if not call.quiet:
        first = f" The first check is due at {timestamp(due)}." if due and due > time.time() + 1 else ""
        say(f"Watching {crawl_id}; Ctrl-C stops.{first}")
    loop = asyncio.get_running_loop()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one stops at once
        loop.call_soon_threadsafe(watching.stop)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    await watching.run()
    say("Stopped. The next watch carries on.")
    return Exit.INTERRUPTED


COMMANDS = (recrawl, watch)
