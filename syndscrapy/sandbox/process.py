"""Trying a call in another process first, where it can be stopped. Nothing can interrupt Lexbor or libxml2."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

_IN_TIME, _OVERRAN = b"+", b"-"


def start_module(name: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Runs one of our modules as a child process, with pipes to and from it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C must leave it for the pages in flight
    )


class SandboxProcess:
    """A child process in which a call can be tried, and stopped if it takes too long.

    Starts its process when it is first needed, and imports `modules` there.
    """

    def __init__(self, *modules: str) -> None:
        self._modules = modules
        self._process: subprocess.Popen[bytes] | None = None
        self._asking = threading.Lock()
        atexit.register(self.close)

    def ends_within(self, seconds: float, call: Callable[[], object]) -> bool:
        """Blocks. `seconds` are of CPU time, so a busy machine changes nothing. Without `fork` nothing is tried."""
        if not hasattr(os, "fork"):
            return True
        with self._asking:
            answer = self._ask(seconds, call) or self._ask(seconds, call)  # it may have been killed while idle
        return answer == _IN_TIME

    def _ask(self, seconds: float, call: Callable[[], object]) -> bytes:
        process = self._process = self._process or start_module(__name__, *self._modules)
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError):
            pickle.dump((seconds, call), process.stdin)
            process.stdin.flush()
            if answer := process.stdout.read(1):
                return answer
        self.close()
        return b""

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()


def _take_calls() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which ends the process
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            seconds, call = pickle.load(sys.stdin.buffer)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            call()
            signal.setitimer(signal.ITIMER_PROF, 0)
            os.write(sys.stdout.fileno(), _IN_TIME)


def _main() -> None:
    """The calls run in a fork, so that an overrun costs no new imports. It all ends with its standard input."""
    for module in sys.argv[1:]:
        import_module(module)
    while child := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGPROF:
            return
        os.write(sys.stdout.fileno(), _OVERRAN)
    _take_calls()


if __name__ == "__main__":
    _main()
