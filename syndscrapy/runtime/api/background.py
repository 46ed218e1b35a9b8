"""An event loop in a thread of its own, for callers that cannot await.

All blocking calls share it, and so share each host's pace. It works where a loop already runs, as in a notebook.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, as a fork inherits no threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="syndscrapy", daemon=True).start()
    return loop


def block_on(work: Coroutine[Any, Any, Result]) -> Result:
    """Ctrl-C cancels the work and waits for it to wind down; a second one stops waiting."""
    with _starting:
        loop = _loop(os.getpid())
    tasks: list[asyncio.Task[Result]] = []

    async def start() -> Result:
        tasks.append(asyncio.ensure_future(work))
        return await tasks[0]

    async def cancel() -> None:
        tasks[0].cancel()

    outcome = asyncio.run_coroutine_threadsafe(start(), loop)
    try:
        return outcome.result()
    except BaseException:
        if not outcome.done():
            asyncio.run_coroutine_threadsafe(cancel(), loop)
            with suppress(Exception):
                outcome.result()
        raise
