"""Commands and Python programs in processes of their own, forked from one that has already imported the package.

Importing Scrapy is most of what a small crawl costs, and the manual has dozens of them.
"""

import ast
import asyncio
import io
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "scrapy.cmdline", "syndscrapy.cli", "syndscrapy.runtime.api.crawlers"])


class _Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


def as_module(words, terminal):
    if terminal:
        sys.stdout = _Terminal(sys.stdout.detach(), "utf-8")
    sys.argv = words
    runpy.run_module(words[0], run_name="__main__")


def as_program(source):
    """It may use `await` outside a function, as in a notebook."""
    code = compile(source, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if waiting := eval(code, {"__name__": "__main__"}):
        asyncio.run(waiting)


def _enter(environment, outputs, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    function(*arguments)


class Fork:
    """It starts in the caller's folder."""

    def __init__(self, environment, function, *arguments):
        self._outputs = [tempfile.NamedTemporaryFile(), tempfile.NamedTemporaryFile()]  # noqa: SIM115
        names = [file.name for file in self._outputs]
        self.process = _CONTEXT.Process(target=_enter, args=(environment, names, function, arguments))
        self.process.start()

    @property
    def stdout(self):
        return Path(self._outputs[0].name).read_text("utf-8")

    @property
    def stderr(self):
        return Path(self._outputs[1].name).read_text("utf-8")

    def finish(self, *statuses):
        self.process.join(100)
        self.process.kill()
        assert self.process.exitcode in statuses and "Traceback" not in self.stderr, self.stderr
