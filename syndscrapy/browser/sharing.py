"""One browser for all the crawls in an event loop, started again when it is lost."""

import asyncio
from typing import Self

from syndscrapy.browser.process import Process
from syndscrapy.errors import RenderError


class SharedBrowser:
    """The one browser of an event loop, which all its crawls share."""

    _all: dict[tuple[asyncio.AbstractEventLoop, str | None, bool], Self] = {}

    def __init__(self, path: str | None, sandbox: bool) -> None:
        self._path, self._sandbox = path, sandbox
        self._process: Process | None = None
        self._changing = asyncio.Lock()
        self._users = 0

    @classmethod
    def join(cls, path: str | None, *, sandbox: bool) -> Self:
        """Every call needs one `leave`."""
        shared = cls._all.setdefault((asyncio.get_running_loop(), path, sandbox), cls(path, sandbox))
        shared._users += 1
        return shared

    async def process(self) -> Process:
        """A launch is never cut short, which would leave its processes behind."""
        launch = asyncio.ensure_future(self._launched())
        launch.add_done_callback(lambda _: launch.cancelled() or launch.exception())
        return await asyncio.shield(launch)

    async def _launched(self) -> Process:
        async with self._changing:
            if not self._users:
                raise RenderError("the run has ended")
            if not self._process:
                process = Process()
                await process.start(self._path, sandbox=self._sandbox)
                self._process = process
            return self._process

    async def discard(self, process: Process) -> None:
        async with self._changing:
            if self._process is process:
                self._process = None
                await process.close()

    async def leave(self) -> None:
        self._users -= 1
        if not self._users:
            del self._all[asyncio.get_running_loop(), self._path, self._sandbox]
            async with self._changing:
                process, self._process = self._process, None
                if process:
                    await process.close()
