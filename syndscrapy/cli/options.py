"""Flags: those made from `CrawlConfig`, and those that every command takes."""

import asyncio
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import click

from syndscrapy.cli.terminal import set_up_logging
from syndscrapy.extract.schema_file import with_schema_file
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import is_list
from syndscrapy.store import open_catalog
from syndscrapy.store.base import Catalog

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class ConfigOption(click.Option):
    """Has no default of its own, so that only what the user typed counts as given. `CrawlConfig` checks the value."""

    def __init__(self, name: str) -> None:
        field, flag = CrawlConfig.model_fields[name], name.removesuffix("_enabled").replace("_", "-")
        assert isinstance(field.json_schema_extra, dict)
        self.group = str(field.json_schema_extra["group"])
        text = str(field.description)
        if field.annotation is bool:
            text += "  [default: on]" if field.default else ""
            super().__init__([f"--{flag}/--no-{flag}", name], default=None, help=text)
            return
        metavar = str(field.json_schema_extra["metavar"])
        if get_origin(field.annotation) is Literal:
            metavar = "|".join(get_args(field.annotation))
        if is_list(name):
            text += " Repeatable."
        elif field.default is not None:
            text += f"  [default: {field.default}]"
        super().__init__([f"--{flag}", name], metavar=metavar, multiple=is_list(name), help=text)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[parameter.group if isinstance(parameter, ConfigOption) else "Options"].append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


@dataclass(frozen=True)
class Call:
    """What every command is told."""

    state_dir: str | None
    json: bool
    quiet: bool
    #: The options of `CrawlConfig` that were typed.
    options: dict[str, Any]

    @property
    def catalog(self) -> Catalog:
        return open_catalog(self.state_dir)


def switch(name: str, help: str) -> Decorator:
    return click.option(f"--{name}/--no-{name}", default=False, help=help)


def _shared_options() -> list[click.Parameter]:
    return [
        click.Option(["--json/--no-json", "json"], help="Report as JSON."),
        click.Option(["--state-dir"], metavar="DIR", help="Where crawls are kept.  [default: .syndscrapy]"),
        click.Option(["-v", "--verbose"], count=True, help="Log retries and failures; twice, every page."),
        click.Option(["-q", "--quiet/--no-quiet"], help="Say only what went wrong or is incomplete."),
        click.Option(["--log-file"], metavar="FILE", help="Append the log here too."),
    ]


def command(name: str, config: Collection[str] = ()) -> Callable[[Callable[..., Coroutine[Any, Any, Any]]], Command]:
    """Make a command of a coroutine that takes a `Call`, and that may return an exit status."""

    def decorate(function: Callable[..., Coroutine[Any, Any, Any]]) -> Command:
        @functools.wraps(function)
        def run(
            *, state_dir: str | None, json: bool, verbose: int, quiet: bool, log_file: str | None, **rest: Any
        ) -> Any:
            typed = {option: value for option in config if (value := rest.pop(option)) not in (None, ())}
            typed |= {option: () for option, value in typed.items() if value == ("",)}  # that empties a list
            call = Call(state_dir, json, quiet, CrawlConfig(**with_schema_file(typed)).given() if typed else {})
            set_up_logging(verbose, quiet, log_file)
            return asyncio.run(function(call, **rest))

        made = click.command(name, cls=Command)(run)
        made.params += [*_shared_options(), *map(ConfigOption, config)]
        return made

    return decorate
