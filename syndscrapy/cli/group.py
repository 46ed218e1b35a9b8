"""The `syndscrapy` command: finding each subcommand, and turning errors into messages and exit statuses."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem, add_completion_class

from syndscrapy.cli.commands.completion import Bash
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import STATE_DIR_HELP, option
from syndscrapy.cli.process import loading
from syndscrapy.cli.terminal import complain, say
from syndscrapy.errors import OptionError, SyndscrapyError, UsageError
from syndscrapy.version import __version__

#: Each command's module, and its line in the help. A module is imported only when one of its commands is named.
INDEX = {
    "add": ("add", "Watch each of these pages."),
    "cancel": ("status", "Stop a crawl for good, and keep its results."),
    "changes": ("changes", "List the pages that are new, changed or gone."),
    "completion": ("completion", "Print the script that completes commands in a shell."),
    "crawl": ("crawl", "Crawl a site, and record every page."),
    "delete": ("status", "Remove a crawl and all that it stored."),
    "demo": ("crawl", "Take an offline tour, on a small bundled site."),
    "diff": ("changes", "Compare two stored versions of a page."),
    "doctor": ("doctor", "Check the browser, Redis, PostgreSQL and the state directory."),
    "edit": ("add", "Change a crawl's stored options, and fetch nothing."),
    "explain": ("export", "Say why a URL was fetched, is queued, or was skipped."),
    "export": ("export", "Write out a crawl's results."),
    "find": ("find", "Search a crawl's stored pages and documents."),
    "forget": ("patterns", "Remove pages from a crawl, and keep them from coming back."),
    "import": ("importing", "Add the watches in a changedetection.io backup or urlwatch's urls.yaml."),
    "links": ("links", "List a crawl's links and their problems."),
    "list": ("status", "List all crawls."),
    "map": ("map", "List a site's URLs."),
    "mcp": ("serve", "Serve MCP over standard input and output, for an AI agent."),
    "patterns": ("patterns", "Show a crawl's families of URLs, and which were cut short."),
    "pause": ("status", "Stop a crawl until it is resumed."),
    "prune": ("changes", "Drop old versions of pages."),
    "recrawl": ("watch", "Check the pages that are due, and fetch new ones."),
    "report": ("export", "Write one HTML page about a crawl."),
    "resume": ("crawl", "Carry on with a crawl."),
    "routes": ("routes", "Show how each proxy has served each origin."),
    "scrape": ("crawl", "Fetch just these URLs, and store nothing."),
    "search": ("search", "Search the web."),
    "serve": ("serve", "Serve the REST API, the dashboard and MCP."),
    "skipped": ("patterns", "List the URLs that a crawl skipped, with the reasons."),
    "status": ("status", "Show where a crawl stands, and what is incomplete."),
    "test-alert": ("alerts", "Send a test alert to a crawl's receivers, or to those given."),
    "watch": ("watch", "Keep checking each page when it is due, and print each change."),
    "worker": ("worker", "Serve the fleet's crawls, rechecks and webhooks."),
}


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        with loading():
            module = import_module(f"syndscrapy.cli.commands.{INDEX[name][0]}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == name)

    def __iter__(self) -> Iterator[str]:
        return iter(INDEX)

    def __len__(self) -> int:
        return len(INDEX)


class _Group(click.Group):
    """Lists its commands from the index, where click would load them all."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in INDEX.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [CompletionItem(name, help=line) for name, (_, line) in INDEX.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(
    cls=_Group,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, prog_name="syndscrapy")
@option("--state-dir", metavar="DIR", help=STATE_DIR_HELP)
@click.pass_context
def group(context: click.Context, /, **shared: Any) -> None:
    """Crawl a whole site politely, survive any crash, and say what is incomplete.

    \b
    Try:
      syndscrapy demo
      syndscrapy crawl example.com --max-pages 100 -o pages.jsonl
    """
    context.default_map = {str(context.invoked_subcommand): {name: value for name, value in shared.items() if value}}


def run() -> int:
    add_completion_class(Bash)
    try:
        return int(group.main(prog_name="syndscrapy", standalone_mode=False) or Exit.DONE)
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
        say("Interrupted.")
        return Exit.INTERRUPTED
    except OSError as error:
        complain(f"{error.filename or 'cannot write the output'}: {error.strerror}")
        return Exit.FAILED
