"""What the fleet's benchmarks share: its servers, a made-up site on many hosts, and workers."""

import asyncio
import os
import random
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from measuring import ENVIRONMENT, HERE

sys.path.append(str(HERE.parent / "tests"))
from daemons import Postgres, Redis, free_port

LOOPBACK = "127.0.0.0/8"


@contextmanager
def fleet() -> Iterator[tuple[Redis, Postgres]]:
    """Fresh servers, which the environment then names. PostgreSQL syncs each commit, as in production."""
    with Redis() as redis, Postgres(durable=True) as postgres:
        for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
            del os.environ[name]
        addresses = {"SYNDSCRAPY_REDIS_URL": redis.url, "SYNDSCRAPY_POSTGRES_DSN": postgres.dsn}
        os.environ.update(ENVIRONMENT | addresses | {"SYNDSCRAPY_ALLOW_NETWORK": LOOPBACK})
        yield redis, postgres


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or ended. Linux only."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return own + sum(cpu_seconds(int(child)) for child in children)


def start_worker(*flags: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-m", "syndscrapy", "worker", "-q", *map(str, flags)])


def scrapy_redis(url: str, seed: str, concurrency: int, *more: str) -> list[str]:
    """The plain spider on scrapy-redis's scheduler, with its items in the list plain:items."""
    settings = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST": True,
        "ITEM_PIPELINES": '{"scrapy_redis.pipelines.RedisPipeline": 300}',
        "REDIS_URL": url,
        "CONCURRENT_REQUESTS": concurrency,
        "CONCURRENT_REQUESTS_PER_DOMAIN": concurrency,
    }
    command = [sys.executable, "-W", "ignore", "-m", "scrapy", "runspider", str(HERE / "plain_spider.py")]
    return [
        *command,
        "-a",
        f"seed={seed}",
        "--nolog",
        *(f"--set={key}={value}" for key, value in settings.items()),
        *more,
    ]


class Site:
    """Page n lives on host n modulo `hosts`, and links to its ten children and to three pages chosen at random."""

    def __init__(self, pages: int, hosts: int, seconds: float) -> None:
        self.pages, self.hosts, self._seconds = pages, hosts, seconds
        self._port = free_port()
        self.hits = Counter[int]()
        listening = threading.Event()
        threading.Thread(target=asyncio.run, args=(self._serve(listening),), daemon=True).start()
        listening.wait()

    def url(self, page: int) -> str:
        return f"http://127.0.1.{page % self.hosts + 1}:{self._port}/{page}"

    def links(self, page: int) -> list[int]:
        children = range(10 * page + 1, min(10 * page + 11, self.pages))
        return [*children, *random.Random(page).sample(range(self.pages), 3)]

    def _body(self, page: int) -> str:
        words = " ".join("".join(random.Random(page * 50 + n).choices("abcdefghij", k=6)) for n in range(8))
        anchors = "".join(f'<a href="{self.url(link)}">more</a>' for link in self.links(page))
        return f"<title>{page}</title><p>{words}</p>{anchors}"

    async def _serve(self, listening: threading.Event) -> None:
        hosts = [f"127.0.1.{n + 1}" for n in range(self.hosts)]
        async with await asyncio.start_server(self._answer, hosts, self._port, backlog=1024) as server:
            listening.set()
            await server.serve_forever()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError):
            while True:
                name = (await reader.readuntil(b"\r\n\r\n")).split()[1][1:]
                status, body = 404, ""
                if name.isdigit():
                    self.hits[int(name)] += 1
                    await asyncio.sleep(self._seconds)
                    status, body = 200, self._body(int(name))
                head = f"HTTP/1.1 {status} -\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write((head + body).encode())
        writer.close()
