"""The last word on a host's pace, shared by all crawls and workers of a fleet."""

import asyncio
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import count

from syndscrapy.errors import StoreError
from syndscrapy.frontier.redis.scripts import run_script
from syndscrapy.store.postgres.servers import Servers

#: How often a request asks again while its host has no free slot.
POLL_SECONDS = 0.025

_Turn = tuple[str, str, int, float, float]


class RedisHostLimiter:
    """A fleet's `HostLimiter`. One task sends all that is pending in one call, and renews the slots in use."""

    def __init__(self, servers: Servers, lease_seconds: float) -> None:
        self._servers = servers
        self._seconds = lease_seconds
        self._name, self._serial = secrets.token_hex(6), count()
        self._asking: list[tuple[_Turn, asyncio.Future[float]]] = []
        self._inside: dict[tuple[str, int], list[str]] = defaultdict(list)
        self._left: list[tuple[str, str]] = []
        self._woken = asyncio.Event()
        self._sender: asyncio.Task[None] | None = None

    async def enter(self, name: str, *, slots: int, gap_before: float, gap_after: float) -> None:
        token = f"{slots} {self._name}{next(self._serial)}"
        try:
            while True:
                answer = asyncio.get_running_loop().create_future()
                self._asking.append(((name, token, slots, gap_before, gap_after), answer))
                self._wake()
                if not (wait := await answer):
                    break
                await asyncio.sleep(wait if wait > 0 else POLL_SECONDS)
        except asyncio.CancelledError:
            self._left.append((name, token))
            raise
        self._inside[name, slots].append(token)
        self._wake()

    def leave(self, name: str, slots: int) -> None:
        self._left.append((name, self._inside[name, slots].pop()))
        if not self._inside[name, slots]:
            del self._inside[name, slots]
        self._wake()

    def _wake(self) -> None:
        if not self._sender or self._sender.done():
            self._sender = asyncio.ensure_future(self._send_pending())
        elif self._asking or self._left:
            self._woken.set()

    async def _send_pending(self) -> None:
        renew_at = time.monotonic() + self._seconds / 4
        while self._asking or self._left or self._inside:
            if not (self._asking or self._left):
                self._woken.clear()
                alarm = asyncio.get_running_loop().call_later(renew_at - time.monotonic(), self._woken.set)
                await self._woken.wait()
                alarm.cancel()
            renewed = []
            if time.monotonic() >= renew_at:
                renew_at = time.monotonic() + self._seconds / 4
                renewed = [(name, token) for (name, _), tokens in self._inside.items() for token in tokens]
            await self._send(renewed)

    async def _send(self, renewed: list[tuple[str, str]]) -> None:
        asking, left = [each for each in self._asking if not each[1].done()], self._left
        self._asking, self._left = [], []
        call = {"enter": [turn for turn, _ in asking], "leave": left, "renew": renewed, "seconds": self._seconds}
        try:
            script = partial(run_script, self._servers, "host_limiter", **call)
            waits = await self._servers.run(script, patient=bool(asking), quick=True)
        except StoreError as error:  # slots that are not given back expire
            waits = [error] * len(asking)
        for (_, answer), wait in zip(asking, waits, strict=True):
            with suppress(asyncio.InvalidStateError):
                answer.set_exception(wait) if isinstance(wait, StoreError) else answer.set_result(wait)

    async def close(self) -> None:
        """Give back the slots of requests that have ended."""
        if self._sender:
            self._sender.cancel()
        if self._left:
            await self._send([])
