"""The commands that show and change where crawls stand."""

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, tag_option
from syndscrapy.cli.summary import listed_state, next_command, status_lines, watch_lines
from syndscrapy.cli.terminal import complain, emit, emit_json, emit_table, say
from syndscrapy.errors import SyndscrapyError
from syndscrapy.records import Status, to_json
from syndscrapy.reports.overview import price_of
from syndscrapy.runtime.operations import lifecycle, listing


def _seeds_of(status: Status) -> str:
    more = f" and {status.seed_count - 1:,} more" if status.seed_count > 1 else ""
    return status.seeds[0] + more if status.seeds else f"those of the spider {status.spider}"


def _show(call: Call, status: Status) -> None:
    if call.json:
        emit_json(to_json(status))
    else:
        emit(
            *status_lines(status),
            *watch_lines(status),
            f"Seeds: {_seeds_of(status)}",
            next_command(status, call.state_dir),
        )


@command("status")
@crawl_id_argument
async def status(call: Call, crawl_id: str) -> None:
    """Show where a crawl stands, and what is incomplete."""
    _show(call, await lifecycle.status(call.catalog, crawl_id))


_HEADINGS = ("ID", "STATE", "TITLE", "PRICE", "LAST CHANGE", "NEXT CHECK", "DONE", "FAILED", "QUEUED", "TAGS", "SEEDS")


def _row(status: Status) -> tuple[str, ...]:
    stats = status.stats
    facts = (status.title or "")[:40], price_of(status), status.last_change_at
    counts = (f"{count:,}" for count in (stats.done, stats.failed, stats.queued))
    cells = *facts, status.next_check_at, *counts, ",".join(status.tags), _seeds_of(status)
    return status.crawl_id, listed_state(status), *(cell or "-" for cell in cells)


@command("list")
@tag_option
async def list_crawls(call: Call, tag: str | None) -> Exit:
    """List all crawls."""
    errors: list[SyndscrapyError] = []
    found = await listing.statuses(call.catalog, errors.append, tag)
    if call.json:
        emit_json(listing.listing_json(call.catalog, found))
    elif found:
        emit_table(_HEADINGS, *map(_row, found))
    elif not errors:
        say(f"No crawl has the tag {tag}." if tag else "No crawls here. Start one with 'syndscrapy crawl URL'.")
    for error in errors:
        complain(str(error))
    return Exit.FAILED if errors else Exit.DONE


@command("pause")
@crawl_id_argument
async def pause(call: Call, crawl_id: str) -> None:
    """Stop a crawl until it is resumed."""
    _show(call, await lifecycle.pause(call.catalog, crawl_id))


@command("cancel")
@crawl_id_argument
async def cancel(call: Call, crawl_id: str) -> None:
    """Stop a crawl for good, and keep its results."""
    _show(call, await lifecycle.cancel(call.catalog, crawl_id))


@command("delete")
@crawl_id_argument
async def delete(call: Call, crawl_id: str) -> None:
    """Remove a crawl and all that it stored."""
    await lifecycle.delete(call.catalog, crawl_id)
    if call.json:
        emit_json(to_json({"crawl_id": crawl_id, "deleted": True}))
    elif not call.quiet:
        say(f"Deleted crawl {crawl_id}.")
