"""The command line. Each command imports only what it needs."""

import sys
from typing import TYPE_CHECKING, NoReturn

from syndscrapy.cli.process import loading
from syndscrapy.lazy import lazy_names

if TYPE_CHECKING:
    from syndscrapy.cli.group import commands as commands
else:
    __getattr__, __dir__ = lazy_names(__name__, commands="group")


def main() -> NoReturn:
    with loading():
        from syndscrapy.cli.group import run
    sys.exit(run())
