"""Flags and arguments that know how a shell completes them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click
from click.shell_completion import CompletionItem

from syndscrapy.errors import UsageError
from syndscrapy.settings.state import DEFAULT_STATE_DIR, state_directory

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

STATE_DIR_HELP = f"Where crawls are kept.  [default: {DEFAULT_STATE_DIR}]"

_PATHS = {"DIR": "dir", "FILE": "file", "NAME_OR_FILE": "file", "PROGRAM": "file"}


def _crawl_ids(context: click.Context, _: click.Parameter, incomplete: str) -> list[CompletionItem]:
    """Only local ones: a key press must not wait for a fleet's servers."""
    import asyncio

    from syndscrapy.settings.fleet import fleet_address
    from syndscrapy.store import local_catalog

    given = context.params.get("state_dir") or context.find_root().params.get("state_dir")
    with suppress(UsageError, OSError):
        if not fleet_address():
            ids = asyncio.run(local_catalog(state_directory(given)).ids())
            return [CompletionItem(each) for each in ids if each.startswith(incomplete)]
    return []


class Option(click.Option):
    """A click option that a shell can complete. Its metavar says what completes it."""

    #: Its heading in the help.
    group = "Options"

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        metavar = self.metavar or ""
        if metavar in _PATHS:
            return [CompletionItem(incomplete, type=_PATHS[metavar])]
        if metavar == "ID":
            return _crawl_ids(ctx, self, incomplete)
        if "|" in metavar:
            return [CompletionItem(choice) for choice in metavar.split("|") if choice.startswith(incomplete)]
        return super().shell_complete(ctx, incomplete)


def option(*names: str, **details: Any) -> Decorator:
    return click.option(*names, cls=Option, **details)


def switch(name: str, help: str) -> Decorator:
    return option(f"--{name}/--no-{name}", default=False, help=help)


crawl_id_argument = click.argument("crawl_id", metavar="ID", shell_complete=_crawl_ids)
optional_crawl_id = click.argument("crawl_id", metavar="[ID]", required=False, shell_complete=_crawl_ids)
tag_option = option("--tag", metavar="WORD", help="Only the crawls with this tag.")
