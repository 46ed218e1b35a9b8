"""The command line. Each command imports only what it needs."""

import sys
from typing import NoReturn

from syndscrapy.cli.process import loading


def main() -> NoReturn:
    with loading():
        from syndscrapy.cli.group import run
    sys.exit(run())
