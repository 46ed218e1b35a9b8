import asyncio
import inspect
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest
from web import LOCAL, OTHER, Site

from syndscrapy.records import Page, Status
from syndscrapy.reports.explain import explain
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.operations.opening import open_crawl, open_resume
from syndscrapy.sandbox import patterns
from syndscrapy.store import open_catalog


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    asyncio.run(pyfuncitem.obj(**arguments))
    return True


@pytest.fixture(autouse=True)
def _confined(monkeypatch, tmp_path):
    """Each test has its own folder, and can reach nothing but loopback. 127.0.0.2 stands for a private network."""
    for name in [name for name in os.environ if name.startswith(("SYNDSCRAPY_", "SCRAPY_")) or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SYNDSCRAPY_ONLY_NETWORK", "127.0.0.0/8")
    monkeypatch.setenv("SYNDSCRAPY_ALLOW_NETWORK", f"{LOCAL},{OTHER}")
    monkeypatch.setenv("SYNDSCRAPY_DELAY", "0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patterns, "_is_serving", False)  # a `Service` sets it for the rest of its process


@pytest.fixture
def site():
    started = []

    def start(*args, **kwargs):
        started.append(Site(*args, **kwargs))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@dataclass
class Result:
    pages: list[Page]
    status: Status

    def __getitem__(self, path):
        (page,) = [page for page in self.pages if "/" + page.url.split("/", 3)[3] == path]
        return page

    @property
    def titles(self):
        return sorted(page.title for page in self.pages if page.outcome == "ok" and page.title)


class Crawler:
    """Runs the crawl "t" in this process."""

    def __call__(self, *seeds, **options):
        return asyncio.run(self._run(open_crawl(open_catalog(), seeds, options, "t")))

    def resume(self, retry_failed=False, **options):
        return asyncio.run(self._run(open_resume(open_catalog(), "t", options, retry_failed=retry_failed)))

    async def _run(self, opening):
        async with await opening as job:
            await asyncio.wait_for(job.run(), 100)
            store = job.crawl.store
            return Result(
                [Page.from_json(row.json) for row in await store.pages(limit=10**6)], await read_status(store)
            )

    def explain(self, url):
        async def ask():
            async with await open_catalog().open("t") as store:
                return await explain(store, url)

        return asyncio.run(ask())


@pytest.fixture
def crawl():
    return Crawler()


class Shell:
    """Runs `python -m MODULE` in processes of its own."""

    def __init__(self):
        self.started = []

    def _command(self, arguments, module):
        return [sys.executable, *(["-m", module] if module else []), *map(str, arguments)]

    def __call__(self, *arguments, status=0, module="syndscrapy", **options):
        done = subprocess.run(self._command(arguments, module), capture_output=True, text=True, timeout=100, **options)
        assert done.returncode == status, done.stderr
        assert module != "syndscrapy" or "Traceback" not in done.stderr, done.stderr
        assert "ScrapyDeprecationWarning" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, module="syndscrapy", **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        self.started.append(subprocess.Popen(self._command(arguments, module), **options))
        return self.started[-1]

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, **options).stdout.splitlines()]

    def titles(self, crawl_id="t"):
        return sorted(row["title"] for row in self.rows("export", crawl_id) if row["outcome"] == "ok")


@pytest.fixture
def shell():
    runner = Shell()
    yield runner
    for process in runner.started:
        process.kill()
        process.wait()
