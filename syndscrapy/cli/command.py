"""Making a command of a coroutine, with the flags that every command takes."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from syndscrapy.cli.logs import set_up_logging
from syndscrapy.cli.options import STATE_DIR_HELP, Option
from syndscrapy.cli.process import loading
from syndscrapy.settings.open_files import raise_file_limit

if TYPE_CHECKING:
    from syndscrapy.store.base import Catalog


class Command(click.Command):
    """A click command whose help lists its flags in groups."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "group", Option.group)].append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


@dataclass(frozen=True)
class Call:
    """The settings that every command takes, such as where its state is and whether it prints JSON."""

    state_dir: str | None
    json: bool
    quiet: bool
    #: The options of `CrawlConfig` that were typed.
    options: dict[str, Any]

    @functools.cached_property
    def catalog(self) -> "Catalog":
        with loading():
            from syndscrapy.store import open_catalog

            return open_catalog(self.state_dir)


def _shared_options() -> list[click.Parameter]:
    return [
        Option(["--json/--no-json", "json"], help="Report as JSON."),
        Option(["--state-dir"], metavar="DIR", help=STATE_DIR_HELP),
        Option(["-v", "--verbose"], count=True, help="Log retries and failures; twice, every page."),
        Option(["-q", "--quiet/--no-quiet"], help="Say only what went wrong or is incomplete."),
        Option(["--log-file"], metavar="FILE", help="Append the log here too."),
    ]


def command(name: str, config: Collection[str] = ()) -> Callable[[Callable[..., Coroutine[Any, Any, Any]]], Command]:
    """The coroutine takes a `Call`, and may return an exit status. `config` names the options that it takes."""
    if config:  # the others start without pydantic
        from syndscrapy.cli.config_flags import ConfigOption, typed_options

    def decorate(function: Callable[..., Coroutine[Any, Any, Any]]) -> Command:
        @functools.wraps(function)
        def run(
            *, state_dir: str | None, json: bool, verbose: int, quiet: bool, log_file: str | None, **rest: Any
        ) -> Any:
            with loading():
                import asyncio
            options = typed_options({each: rest.pop(each) for each in config}) if config else {}
            raise_file_limit()
            set_up_logging(verbose, quiet, log_file)
            return asyncio.run(function(Call(state_dir, json, quiet, options), **rest))

        made = click.command(name, cls=Command)(run)
        made.params += [*_shared_options(), *(ConfigOption(each) for each in config)]
        return made

    return decorate
