"""The command line. Scrapy is imported only by the commands that fetch."""

import sys
from typing import Any, NoReturn

import click

from syndscrapy.cli import (
    auditing,
    changes,
    doctor,
    fetching,
    managing,
    mapping,
    monitoring,
    reading,
    routes,
    searching,
    serving,
    worker,
)
from syndscrapy.cli.terminal import Exit, complain
from syndscrapy.errors import OptionError, SyndscrapyError, UsageError
from syndscrapy.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="syndscrapy")
@click.option("--state-dir", metavar="DIR", help="Where crawls are kept.  [default: .syndscrapy]")
@click.pass_context
def commands(context: click.Context, /, **shared: Any) -> None:
    """Crawl a whole site politely, survive any crash, and say what is incomplete.

    \b
    Try:
      syndscrapy demo
      syndscrapy crawl example.com --max-pages 100 -o pages.jsonl
    """
    context.default_map = {str(context.invoked_subcommand): {name: value for name, value in shared.items() if value}}


for _module in (
    fetching,
    doctor,
    mapping,
    searching,
    monitoring,
    changes,
    managing,
    reading,
    auditing,
    routes,
    worker,
    serving,
):
    for _command in _module.COMMANDS:
        commands.add_command(_command)


def _run() -> int:
    try:
        return int(commands.main(prog_name="syndscrapy", standalone_mode=False) or Exit.DONE)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Exit.USAGE
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        complain(error.format_message(), context and f"See '{context.command_path} --help'.")
        return error.exit_code
    except OptionError as error:
        name = error.option if error.option.isupper() else "--" + error.option.replace("_", "-")
        complain(f"{name}: {error.problem}")
        return Exit.USAGE
    except SyndscrapyError as error:
        complain(str(error))
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return Exit.INTERRUPTED
    except OSError as error:
        complain(f"{error.filename or 'cannot write the output'}: {error.strerror}")
        return Exit.FAILED


def main() -> NoReturn:
    sys.exit(_run())
