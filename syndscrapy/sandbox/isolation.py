"""Calling a function in another process, so that a crash, a hang or a flood of memory costs only that call."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TypeVar

from syndscrapy.sandbox.process import start_module

#: A call that waits without using the CPU, or runs where CPU time cannot be limited, gets this many times as long.
_PATIENCE = 4

Result = TypeVar("Result")


class CrashedError(Exception):
    """The process ended before it had answered."""


class OverranError(Exception):
    """The call used up its time."""


class IsolatedProcess:
    """A process that runs one call at a time. It starts when it is first needed, and again after it has died."""

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._process: subprocess.Popen[bytes] | None = None
        self._calling = threading.Lock()
        atexit.register(self.close)

    def call(self, function: Callable[[], Result], seconds: float) -> Result:
        """Blocks. The function and its result must pickle, and it must not raise. `seconds` are of CPU time."""
        with self._calling:
            if self._process and self._process.poll() is not None:  # it was killed while idle
                self.close()
            process = self._process = self._process or start_module(__name__, str(self._memory))
            assert process.stdin
            assert process.stdout
            watchdog = threading.Timer(seconds * _PATIENCE, process.kill)
            watchdog.daemon = True
            watchdog.start()
            try:
                pickle.dump((seconds, function), process.stdin)
                process.stdin.flush()
                result: Result = pickle.load(process.stdout)
                return result
            except (OSError, EOFError, pickle.UnpicklingError):
                status = process.wait()
                watchdog.join(0.1)
                is_late = not watchdog.is_alive() or -status == getattr(signal, "SIGPROF", None)
                self.close()
                raise (OverranError if is_late else CrashedError) from None
            except BaseException:  # an interrupt: the late answer must not be taken for the next call's
                self.close()
                raise
            finally:
                watchdog.cancel()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:  # which closes its pipes and waits for it
                pass


def _limit_cpu(seconds: float) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)  # which ends the process, even inside a library's C code
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _serve(calls: IO[bytes], answers: IO[bytes]) -> None:
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            seconds, function = pickle.load(calls)
            _limit_cpu(seconds)
            result = function()
            _limit_cpu(0)
            pickle.dump(result, answers)
            answers.flush()


def _main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]), int(sys.argv[1])))
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # what a library prints must reach neither the answers nor the user's terminal
        os.dup2(nowhere, stream)
    _serve(sys.stdin.buffer, answers)


if __name__ == "__main__":
    _main()
