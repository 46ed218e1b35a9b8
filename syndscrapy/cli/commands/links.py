"""The links command."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, switch
from syndscrapy.cli.process import loading
from syndscrapy.cli.summary import shortfall_lines
from syndscrapy.cli.terminal import complain, printable, say
from syndscrapy.records import to_json
from syndscrapy.reports.exports.output import Output, ReaderLeftError
from syndscrapy.reports.status import counted, read_status
from syndscrapy.settings.groups import REQUEST_OPTIONS

if TYPE_CHECKING:
    from syndscrapy.reports.links.audit import Link

SHOWN_SOURCES = 5


def _readable(link: "Link") -> Iterator[str]:
    verdict = link.problem or ("unchecked" if not link.checked else "redirect" if link.redirects else "ok")
    notes = [note for note in (link.kind != "link" and link.kind, link.detail) if note]
    yield f"{verdict:<14} {link.url}" + (f"  ({'; '.join(notes)})" if notes else "")
    if link.problem:
        for source, text in list(zip(link.found_on, link.texts, strict=True))[:SHOWN_SOURCES]:
            yield f"{'on':>14} {source}" + (f'  "{text}"' if text else "")
        if (more := len(link.found_on) - SHOWN_SOURCES) > 0:
            yield f"{'':14} and {counted(more, 'more page')}; --json lists them all"


@command("links", REQUEST_OPTIONS)
@crawl_id_argument
@switch("problems", "List only broken links, redirect chains and loops, and missing anchors.")
@switch("check-external", "Also request outside links, images, scripts and stylesheets. The options below apply.")
@switch("strict", "Exit with status 3 if there is a problem, and 1 if the crawl is unfinished.")
async def links(call: Call, crawl_id: str, problems: bool, check_external: bool, strict: bool) -> Exit:
    """List a crawl's links and their problems, with the pages to fix.

    Prints JSON Lines, except to a terminal.

    \b
    Examples:
      syndscrapy links docs --problems
      syndscrapy links docs --problems --check-external --strict
    """
    from syndscrapy.reports.links.audit import audit_links

    as_json, tell = call.json or not sys.stdout.isatty(), (lambda *_: None) if call.quiet else say
    async with await call.catalog.open(crawl_id) as store, audit_links(store, problems_only=problems) as audit:
        if check_external:
            with loading():
                from syndscrapy.runtime.operations import link_check
            await link_check.check_external(
                store, audit, call.options, lambda n: tell(f"Checking {counted(n, 'URL')}.")
            )
        found = audit.links()
        with suppress(ReaderLeftError), Output(None).open() as stdout:
            async for link in found:
                stdout.write((to_json(link) if as_json else printable("\n".join(_readable(link)))).encode() + b"\n")
        async for _ in found:  # the verdict must not depend on how much was read
            pass
        status = await read_status(store)
    tell(audit.summary)
    left = status.stats.queued + status.stats.in_flight
    unfetched = [f"the crawl has {counted(left, 'URL')} not fetched"] if left else []
    say(*shortfall_lines([*audit.shortfalls(), *unfetched]))
    if strict and audit.problems:
        return Exit.PAGES_FAILED
    if not status.stats.done or (strict and status.state != "completed"):
        complain(f"crawl {crawl_id!r} {'is unfinished' if status.stats.done else 'has fetched no page'}")
        return Exit.FAILED
    return Exit.DONE
