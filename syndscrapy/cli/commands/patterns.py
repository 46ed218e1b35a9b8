"""The commands that show a crawl's families of URLs and what it skipped, and that remove pages from it."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.options import crawl_id_argument, option, switch
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import to_json
from syndscrapy.reports.status import counted

if TYPE_CHECKING:
    from syndscrapy.reports.patterns import UrlFamily

_HEADINGS = ("PAGES", "DISTINCT", "COPIES", "SOFT404", "FAILED", "QUEUED", "SKIPPED")


def _table(families: "list[UrlFamily]") -> Iterator[str]:
    yield "".join(f"{heading:>9}" for heading in _HEADINGS) + "  CUT  PATTERN, AND HOW TO LEAVE IT OUT"
    for each in families:
        counts = (each.pages, each.distinct, each.copies, each.soft_404, each.failed, each.queued)
        cells = "".join(f"{count:>9,}" for count in (*counts, sum(each.skipped.values())))
        yield f"{cells}  {'cut' if each.cut else '   '}  {each.pattern}  --exclude {shlex.quote(each.exclude)}"


@command("patterns")
@crawl_id_argument
async def show_patterns(call: Call, crawl_id: str) -> None:
    """Show a crawl's families of URLs: what each yielded, and whether it was cut short.

    \b
    Examples:
      syndscrapy patterns wiki
      syndscrapy patterns wiki --json | jq '.[] | select(.copies > 0) | .exclude'
    """
    from syndscrapy.reports.patterns import read_patterns

    async with await call.catalog.open(crawl_id) as store:
        families = await read_patterns(store)
    if call.json:
        emit_json(to_json(families))
        return
    emit(*_table(families))
    if not call.quiet and any(each.cut for each in families):
        say(f"'syndscrapy resume {crawl_id} --follow-traps --max-pages N' fetches what was cut.")


@command("skipped")
@crawl_id_argument
@option("--reason", metavar="NAME", help="Only those with this reason, such as action, trap or robots_denied.")
async def show_skipped(call: Call, crawl_id: str, reason: str | None) -> None:
    """List the URLs that a crawl skipped, each with its reason, as JSON lines.

    \b
    Example:
      syndscrapy skipped wiki --reason action
    """
    async with await call.catalog.open(crawl_id) as store:
        after = 0
        while urls := await store.pending(after, reason=reason, only_skipped=True):
            after = urls[-1].cursor
            for url in urls:
                emit_json(to_json(url))


@command("forget")
@crawl_id_argument
@option("--match", metavar="REGEX", required=True, help="Remove the pages in whose URL this is found.")
@switch("dry-run", "Only count them.")
async def forget_pages(call: Call, crawl_id: str, match: str, dry_run: bool) -> None:
    """Remove pages from a crawl, with their versions and changes, and keep them from coming back.

    \b
    Example:
      syndscrapy forget blog --match 'replytocom='
    """
    from syndscrapy.runtime.operations.forgetting import forget

    result = await forget(call.catalog, crawl_id, match, dry_run=dry_run)
    if call.json:
        emit_json(to_json(result))
    elif not call.quiet:
        pages = counted(result.pages, "page")
        say(f"Would forget {pages}." if dry_run else f"Forgot {pages}. URLs that match are skipped from now on.")
    if result.seeds_kept:
        say(f"Kept {counted(result.seeds_kept, 'seed')}: a seed is never forgotten.")
