"""The command that takes over another monitor's watches."""

from collections import Counter

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.process import loading
from syndscrapy.cli.summary import suggestion
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.records import to_json
from syndscrapy.settings.groups import REQUEST_OPTIONS, in_groups

_OPTIONS = (*REQUEST_OPTIONS, *in_groups("Browser"), "every", "tags", "webhook", "notify", "digest", "timezone")


@command("import", _OPTIONS)
@click.argument("file", type=click.Path())
async def import_file(call: Call, file: str) -> Exit:
    """Add the watches in a changedetection.io backup or urlwatch's urls.yaml.

    It fetches nothing, and names each setting that did not carry over. Options given here go to every watch.

    \b
    Examples:
      syndscrapy import changedetection-backup.zip
      syndscrapy import urls.yaml --every 1h --notify ntfy://my-pages
    """
    with loading():
        from syndscrapy.runtime.operations.importing import import_watches
    watches = await import_watches(call.catalog, file, call.options)
    if call.json:
        emit_json(to_json(watches))
    else:
        emit(*(f"{watch.crawl_id}  {watch.url}" for watch in watches if watch.result == "added"))
    for watch in watches:
        if watch.lost:
            outcome = "was not imported" if watch.result == "skipped" else f"({watch.crawl_id}) did not keep"
            say(f"{watch.title} {outcome}:", *(f"  {line}" for line in watch.lost))
    counts = Counter(watch.result for watch in watches)
    if not call.quiet:
        say(f"Watches: {counts['added']:,} added, {counts['exists']:,} there already, {counts['skipped']:,} skipped.")
        if silent := sum(watch.is_silent for watch in watches):
            say(f"With no receiver: {silent:,}. Give one with 'edit ID --notify', or to all with 'watch --notify'.")
        say(suggestion("watch", call.state_dir))
    return Exit.FAILED if counts["skipped"] == len(watches) else Exit.DONE
