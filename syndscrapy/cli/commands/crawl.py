"""The commands that make requests."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.detaching import check_detach, detach_switch, submit
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import crawl_id_argument, option, switch
from syndscrapy.cli.process import loading
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.records import to_json
from syndscrapy.reports.exports.output import Output
from syndscrapy.settings.groups import ALL_OPTIONS, SCRAPE_OPTIONS

if TYPE_CHECKING:
    from syndscrapy.spiders.loading import Adapter

#: Each of scrape's other formats, and the part of a record that it prints.
_PARTS = {"markdown": "markdown", "text": "text", "html": "content"}

seeds_file_option = option(
    "--seeds-file", metavar="FILE", help="More URLs: one a line, with # comments, or CSV. '-' reads standard input."
)
_output = option("-o", "--output", metavar="FILE", help="Write every record here; '-' streams to standard output.")
_spider = option("--spider", metavar="NAME_OR_FILE", help="A site adapter: its name, dotted path or file.")
_arguments = option(
    "-a", "--spider-argument", "arguments", metavar="NAME=VALUE", multiple=True, help="For the adapter. Repeatable."
)
_strict = switch("strict", "Exit with status 3 if any page failed.")


def read_seeds(urls: tuple[str, ...], seeds_file: str | None) -> list[str]:
    from syndscrapy.inputs.seed_file import MAX_SEED_FILE_BYTES, read_seed_file

    for url in urls:
        if url.lower().endswith((".txt", ".csv", ".tsv")) and len(url) < 255 and Path(url).is_file():
            raise UsageError(f"{url} is a file; to read URLs from it, use --seeds-file {url}")
    if seeds_file is None:
        return list(urls)
    try:
        with click.open_file(seeds_file, "rb") as file:
            return [*urls, *read_seed_file(file.read(MAX_SEED_FILE_BYTES + 1))]
    except OSError as error:
        raise OptionError("seeds_file", f"cannot read {seeds_file}: {error.strerror}") from None
    except UsageError as error:
        raise OptionError("seeds_file", f"{seeds_file}: {error}") from None


def _adapter(spider: str | None, arguments: tuple[str, ...]) -> "Adapter | None":
    from syndscrapy.spiders.loading import load_adapter

    if arguments and not (spider and all("=" in argument for argument in arguments)):
        raise OptionError("spider_argument", "must look like NAME=VALUE, and needs --spider")
    if spider is None:
        return None
    return load_adapter(spider).with_arguments(dict(argument.split("=", 1) for argument in arguments))


@command("crawl", ALL_OPTIONS)
@click.argument("urls", nargs=-1)
@seeds_file_option
@option("--crawl-id", metavar="ID", help="Name the crawl. If it exists with the same seeds, it is resumed.")
@_spider
@_arguments
@_output
@_strict
@detach_switch
async def crawl(
    call: Call,
    urls: tuple[str, ...],
    seeds_file: str | None,
    crawl_id: str | None,
    spider: str | None,
    arguments: tuple[str, ...],
    output: str | None,
    strict: bool,
    detach: bool,
) -> Exit:
    """Crawl a site, and record every page.

    Prints the crawl's ID. Whatever stops it, 'resume' carries on and loses nothing.

    \b
    Examples:
      syndscrapy crawl example.com -o pages.jsonl
      syndscrapy crawl https://example.com/docs/ --scope prefix --max-pages 500
      syndscrapy crawl shop.example --spider shop.py
      syndscrapy crawl http://localhost:8000 --allow-private-networks --delay 0
    """
    check_detach(detach, output, strict)
    target = Output.to(output) if output else None
    with loading():
        from syndscrapy.cli.running import run_crawl
        from syndscrapy.runtime.operations.opening import open_crawl
    job = await open_crawl(
        call.catalog, read_seeds(urls, seeds_file), call.options, crawl_id, _adapter(spider, arguments)
    )
    return await (submit(call, job) if detach else run_crawl(call, job, target, strict=strict))


@command("resume", ALL_OPTIONS)
@crawl_id_argument
@_spider
@_arguments
@_output
@switch("retry-failed", "Fetch failed pages again.")
@_strict
@detach_switch
async def resume(
    call: Call,
    crawl_id: str,
    spider: str | None,
    arguments: tuple[str, ...],
    output: str | None,
    retry_failed: bool,
    strict: bool,
    detach: bool,
) -> Exit:
    """Carry on with a crawl.

    It keeps its stored options and its adapter, except for those given here.

    \b
    Examples:
      syndscrapy resume docs --max-pages 5000
      syndscrapy resume docs --retry-failed --timeout 120
    """
    check_detach(detach, output, strict)
    target = Output.to(output) if output else None
    with loading():
        from syndscrapy.cli.running import run_crawl
        from syndscrapy.runtime.operations.opening import open_resume
    adapter = _adapter(spider, arguments)
    job = await open_resume(call.catalog, crawl_id, call.options, retry_failed=retry_failed, adapter=adapter)
    return await (submit(call, job) if detach else run_crawl(call, job, target, strict=strict))


@command("scrape", SCRAPE_OPTIONS)
@click.argument("urls", nargs=-1)
@seeds_file_option
@_output
@option("--format", type=click.Choice(["jsonl", *_PARTS]), help="Print only this form of each page.")
@_strict
async def scrape(
    call: Call, urls: tuple[str, ...], seeds_file: str | None, output: str | None, format: str | None, strict: bool
) -> Exit:
    """Fetch just these URLs, and store nothing.

    Prints one JSON record a line, as each arrives.

    \b
    Examples:
      syndscrapy scrape example.com --format markdown
      syndscrapy scrape example.com --fields 'title=h1;links=a@href@all'
    """
    target, part = Output.to(output, "jsonl" if format else None), _PARTS.get(format or "")
    options = call.options | ({f"include_{part}": True} if part else {})
    with loading():
        from syndscrapy.cli.running import run_scrape
        from syndscrapy.runtime.operations.scrape import open_scrape
    job = await open_scrape(read_seeds(urls, seeds_file), options)
    return await run_scrape(call, job, target, strict=strict, part=part)


@command("demo")
async def demo(call: Call) -> None:
    """Take an offline tour, on a small bundled site."""
    with loading():
        from syndscrapy.cli.tour import tour
    status = await tour(say if call.json else emit)
    if call.json:
        emit_json(to_json(status))
