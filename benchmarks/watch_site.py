"""What the benchmarks of watches share: a made-up shop on many hosts, and a running server."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
import urllib.request
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet_site import LOOPBACK, free_port
from measuring import ENVIRONMENT

from syndscrapy.runtime.operations.watches import add_watch
from syndscrapy.store import open_catalog

HOSTS = 250
_PROSE = "<p>This lamp is turned from solid brass and finished by hand, and its shade is made of opal glass.</p>" * 8
_MENU = "".join(f'<li><a href="/range/{n}">Range {n}</a></li>' for n in range(150))


def confine(state: str) -> None:
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        del os.environ[name]
    os.environ.update(ENVIRONMENT | {"SYNDSCRAPY_ALLOW_NETWORK": LOOPBACK, "SYNDSCRAPY_STATE_DIR": state})


class Shop:
    """Product n is on host n modulo `HOSTS`. Its price rises by 1 every `change_seconds`, and no answer is a 304."""

    def __init__(self, change_seconds: float) -> None:
        self._change_seconds, self._started, self._port = change_seconds, time.time(), free_port()
        #: By product: when it was asked for, and the price that it showed.
        self.visits: dict[int, list[tuple[float, int]]] = defaultdict(list)
        #: By product: when its first recheck is due.
        self._first_due: dict[int, float] = {}
        self.changes_end = float("inf")
        loop = asyncio.new_event_loop()
        hosts = [f"127.0.{block}.{n + 1}" for block in (1, 2) for n in range(HOSTS)]
        self._server = loop.run_until_complete(asyncio.start_server(self._serve, hosts, self._port))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def product(self, number: int) -> str:
        return f"http://127.0.1.{number % HOSTS + 1}:{self._port}/product/{number}"

    def other(self, host: int, path: str) -> str:
        """On a host that has no product."""
        return f"http://127.0.2.{host + 1}:{self._port}{path}"

    def _product_page(self, number: int) -> str:
        price = 10 + int(
            (min(time.time(), self.changes_end) - self._started) / self._change_seconds + number * 0.618 % 1
        )
        self.visits[number].append((time.time(), price))
        offer = {"@type": "Product", "name": "Lamp", "offers": {"price": price, "priceCurrency": "GBP"}}
        return (
            f'<title>Lamp {number}</title><script type="application/ld+json">{json.dumps(offer)}</script>'
            f"<nav><ul>{_MENU}</ul></nav><main><h1>Lamp {number}</h1><p>£{price}.00</p>{_PROSE}</main>"
        )

    async def _answer(self, path: str) -> tuple[int, str, str]:
        """A status, further headers and a body."""
        kind, _, number = path[1:].partition("/")
        if kind == "product":
            return 200, "", self._product_page(int(number))
        if kind == "busy":
            return 429, "Retry-After: 240\r\n", "Too many requests"
        if kind == "headers":
            return 200, f"X-Padding: {'x' * 250_000}\r\n" * 40, "<p>Heavy</p>"
        if kind == "slow":
            await asyncio.sleep(25)
        elif kind != "page":
            return 404, "", ""
        links = "".join(f'<a href="/{kind}/{int(number) * 4 + n}">More</a>' for n in range(1, 5))
        return 200, "", f"<title>{path}</title><main><h1>Page {number}</h1>{_PROSE}{links}</main>"

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, OSError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                status, headers, text = await self._answer(request.split()[1].decode())
                head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html; charset=utf-8\r\n{headers}"
                writer.write(f"{head}Content-Length: {len(text.encode())}\r\n\r\n{text}".encode())
                await writer.drain()
        writer.close()

    def checks(self) -> int:
        return sum(map(len, list(self.visits.values())))

    def await_first_checks(self, count: int, every: float) -> None:
        """A recheck is due an interval after the first check, or earlier if its watch's stored time says so."""

        async def read_times() -> None:
            catalog, left = open_catalog(), deque(self.visits)
            while left:
                async with await catalog.open(f"w{(number := left.popleft())}") as store:
                    next_at = (await store.outlook()).next_at
                if next_at is None:  # it is being checked
                    left.append(number)
                    continue
                latest = self.visits[number][0][0] + every
                early = (latest - next_at) % every
                self._first_due[number] = latest - (early if early < 0.6 * every else 0)

        while len(self.visits) < count:
            time.sleep(1)
        time.sleep(3)  # the last ones are stored
        asyncio.run(read_times())

    def delays(self, every: float, until: float) -> list[float]:
        """How long after its time each recheck reached the shop. One that has not come by `until` counts too."""
        delays = []
        for number, due in self._first_due.items():
            visits = self.visits[number]
            for moment in (moment for moment, _ in visits[1:] if moment < until):
                if moment > due - every / 2:  # an earlier visit repeats a check, after a kill or to confirm a change
                    delays.append(max(moment - due, 0))
                    due = (due if 0 <= moment - due < every / 2 else moment) + every
            if until > due:
                delays.append(until - due)
        return sorted(delays)


def add_watches(urls: dict[str, str], **options: Any) -> None:
    async def add() -> None:
        for crawl_id, url in urls.items():
            await add_watch(open_catalog(), url, options, crawl_id)

    asyncio.run(add())


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "syndscrapy", *map(str, arguments)]


class Server:
    """`syndscrapy serve`, and a client for it."""

    def __init__(self) -> None:
        self._port = free_port()
        self.origin = f"http://127.0.0.1:{self._port}"
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(command("serve", "--no-auth", "-q", "--port", self._port))
        while self.process.poll() is None:
            with suppress(OSError):
                self.call("/healthz")
                return
            time.sleep(0.1)
        sys.exit("the server did not start")

    def call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.origin + path, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=600) as answer:
            return json.load(answer)


def megabytes(pid: int, measure: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{measure}:")[2].split()[0]) / 1024


def report(name: str, value: float, unit: str, most: float | None = None) -> bool:
    """Whether the target, if there is one, is met."""
    is_met = most is None or value <= most
    target = "" if most is None else f" (at most {most:g}{'' if is_met else ': MISSED'})"
    print(f"  {name:<48} {value:9.2f} {unit}{target}", flush=True)
    return is_met
