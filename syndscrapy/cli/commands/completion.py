"""The command that sets up shell completion."""

from itertools import pairwise

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from syndscrapy.cli.terminal import emit


class Bash(BashComplete):
    """Shell completion for Bash.

    Bash splits `--flag=value` into three words, of which click would take the '=' for the value.
    """

    def get_completion_args(self) -> tuple[list[str], str]:
        words, incomplete = super().get_completion_args()
        kept = [word for before, word in pairwise(["", *words]) if not (word == "=" and before.startswith("--"))]
        return kept, incomplete


_SHELLS = {"bash": Bash, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(_SHELLS))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and crawl IDs in a shell.

    \b
    Add one of these lines to the shell's start-up file:
      eval "$(syndscrapy completion bash)"
      eval "$(syndscrapy completion zsh)"    # after compinit
      syndscrapy completion fish | source
    """
    emit(_SHELLS[shell](context.find_root().command, {}, "syndscrapy", "_SYNDSCRAPY_COMPLETE").source().rstrip())
