"""The commands that recheck a crawl."""

import time
from collections.abc import Iterator
from functools import partial

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.commands.changes import show_change
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, option, optional_crawl_id, switch
from syndscrapy.cli.process import loading, stopped_by_signals
from syndscrapy.cli.summary import shortfall_lines, suggestion
from syndscrapy.cli.terminal import complain, emit_json, say
from syndscrapy.records import NOTABLE, Change, Recrawl, timestamp, to_json
from syndscrapy.reports.status import counted
from syndscrapy.settings.groups import all_but

_OPTIONS = all_but("notify", "allow_notify", "merge_trailing_slash")

_notify = option(
    "--notify", metavar="APPRISE_URL", multiple=True, help="Also tell this chat, mail or push service. Repeatable."
)


def recrawl_lines(result: Recrawl) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {name}" for name, count in result.counts.items() if count)
    yield f"Checked {counted(result.checked, 'page')}" + (f": {counts}" if counts else "")
    for edit, count in result.template_edits.items():
        yield f"Template, on {counted(count, 'page')}: {edit}"


def _next_step(result: Recrawl, state_dir: str | None) -> Iterator[str]:
    if result.changes:
        yield suggestion(f"changes {result.crawl_id} --diff", state_dir)
    elif result.counts["failed"]:
        yield suggestion(f"changes {result.crawl_id} --all", state_dir)
    elif result.next_check_at and result.next_check_at > timestamp():
        yield f"The next check is due at {result.next_check_at}; --force checks every page now."


@command("recrawl", _OPTIONS)
@crawl_id_argument
@switch("force", "Check every page, due or not.")
@option("--limit", metavar="N", type=click.IntRange(1, 10**12), help="Check at most this many known pages.")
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
    with loading():
        from syndscrapy.alerts.notifications import Notifier
        from syndscrapy.cli.running import run_job
        from syndscrapy.runtime.operations import recheck as monitoring
        from syndscrapy.runtime.operations.alerting import send_changes
    notifier = None
    if notify:
        async with await monitoring.open_rechecks(call.catalog, crawl_id, call.options) as job:
            notifier = Notifier(notify, job.crawl.config)
    run = partial(run_job, call)
    result = await monitoring.recrawl(call.catalog, crawl_id, call.options, force=force, limit=limit, run=run)
    if call.json:
        emit_json(to_json(result))
    if not call.quiet:
        say(*recrawl_lines(result))
    say(*shortfall_lines(result.incomplete))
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
@optional_crawl_id
@_notify
@switch("once", "Check what is due now, and leave, as for cron.")
async def watch(call: Call, crawl_id: str | None, notify: tuple[str, ...], once: bool) -> Exit:
    """Keep checking each page when it is due, and print each change.

    With no ID it keeps every crawl, also those that are added meanwhile.

    \b
    Examples:
      syndscrapy watch
      syndscrapy watch docs
      syndscrapy watch shop --budget 2000 --webhook https://hooks.example/lamps
    """
    with loading():
        from syndscrapy.runtime.daemon.watching import Watch

    def show(change: Change) -> None:
        if change.change in NOTABLE:
            show_change(call, change, diff=True)
        elif change.change == "failed":
            say(f"Could not check {change.url}: {change.note}")

    watching = Watch(call.catalog, crawl_id, show)
    due = await watching.configure(call.options, notify)
    if not (call.quiet or once):
        first = f" The first check is due at {timestamp(due)}." if due and due > time.time() + 1 else ""
        say(f"Watching {crawl_id or 'every crawl'}; Ctrl-C stops.{first}")
    with stopped_by_signals(watching.stop, say):
        await watching.run(once=once)
    if watching.stopped:
        say("Stopped. The next watch carries on.")
        return Exit.INTERRUPTED
    if unserved := watching.unserved():
        complain(f"checks or alerts of {counted(len(unserved), 'crawl')} are left undone: {', '.join(unserved[:5])}")
        return Exit.FAILED
    return Exit.DONE
