"""The command that lists a site's URLs."""

from typing import TYPE_CHECKING

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import option
from syndscrapy.cli.process import loading
from syndscrapy.cli.summary import shortfall_lines
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import to_json
from syndscrapy.reports.status import counted
from syndscrapy.settings.groups import MAP_OPTIONS

if TYPE_CHECKING:
    from syndscrapy.runtime.operations.job import Job


@command("map", MAP_OPTIONS)
@click.argument("url")
@option("--limit", metavar="N", type=int, help="Stop at this many URLs.  [default: 1000000]")
async def map_urls(call: Call, url: str, limit: int | None) -> Exit:
    """List a site's URLs from its sitemaps, or else by following its links.

    \b
    Example:
      syndscrapy map example.com --limit 500 > urls.txt
    """
    with loading():
        from syndscrapy.cli.running import run_job
        from syndscrapy.runtime.operations.mapping import map_site
    endings = []

    async def run(job: "Job") -> None:
        await run_job(call, job)
        endings.append(job.stop_reason)

    found = await map_site(url, call.options, limit, run)
    if call.json:
        emit_json(to_json(found))
    else:
        emit(*(entry.url for entry in found.urls))
    if not call.quiet:
        say(f"{counted(len(found.urls), 'URL')}, from {'sitemaps' if found.source == 'sitemap' else 'links'}")
    say(*shortfall_lines(found.incomplete))
    return Exit.INTERRUPTED if "interrupted" in endings else Exit.DONE
