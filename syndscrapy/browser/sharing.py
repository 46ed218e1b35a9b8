"""One browser for all the crawls in an event loop, started again when it is lost."""

import asyncio
from typing import Self

from syndscrapy.browser.process import Launch, Process
from syndscrapy.errors import RenderError


class SharedBrowser:
    """The one browser of an event loop, which all its crawls share unless they start it differently."""

    _all: dict[tuple[asyncio.AbstractEventLoop, str], Self] = {}

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._key = asyncio.get_running_loop(), repr(vars(launch))
        self._process: Process | None = None
        self._changing = asyncio.Lock()
        self._users = 0

    @classmethod
    def join(cls, launch: Launch) -> Self:
        """Every call needs one `leave`."""
        new = cls(launch)
        shared = cls._all.setdefault(new._key, new)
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
                process = Process(self._launch)
                await process.start()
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
            del self._all[self._key]
            async with self._changing:
                process, self._process = self._process, None
                if process:
                    await process.close()
