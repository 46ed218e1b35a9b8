"""A server on a thread of the test's own process, with a worker beside it in a fleet, and a client for it."""

import asyncio
import json
import socket
import threading

import httpx2
from web import LOCAL, until

from syndscrapy.runtime.daemon.serving import Worker
from syndscrapy.runtime.service import Service
from syndscrapy.server.app import HttpServer
from syndscrapy.settings.sources import from_environment

TOKEN = "test-token-0123456789"
AUTH = {"Authorization": f"Bearer {TOKEN}"}


class Api:
    def __init__(self, token=TOKEN, max_crawls=50, hosts=(), works=True, **options):
        self._listener = socket.create_server((LOCAL, 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.origin = f"http://{LOCAL}:{self._listener.getsockname()[1]}"
        self.client = httpx2.Client(base_url=self.origin, headers=AUTH if token else {}, timeout=60, trust_env=False)
        service = Service(options, None, max_crawls)
        self._server = HttpServer(service, token, hosts)
        in_fleet = works and service.backend == "fleet"
        self._worker = in_fleet and Worker(service.catalog, from_environment() | options, 60)
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(),), daemon=True)
        self._thread.start()

    async def _run(self):
        working = self._worker and asyncio.create_task(self._worker.run())
        await self._server.run_on(self._listener)
        if working:
            working.cancel()
            await asyncio.wait([working])

    def stop(self):
        self._server.stop()
        self._thread.join(60)
        self.client.close()
        assert not self._thread.is_alive()

    def __call__(self, method, path, body=None, status=200, headers=None, **query):
        answer = self.client.request(method, path, json=body, headers=headers, params=query or None)
        assert answer.status_code == status, answer.text
        return answer.json()

    def get(self, path, **query):
        return self("GET", path, **query)

    def refusal(self, method, path, body=None, status=422, **more):
        (error,) = self(method, path, body, status, **more).values()
        assert set(error) == {"code", "message", "field"}
        return error

    def submit(self, site, **options):
        return "/v1/crawls/" + self("POST", "/v1/crawls", {"urls": [site / ""], **options}, 202)["crawl_id"]

    def crawl(self, site, **options):
        self.wait(path := self.submit(site, **options))
        return path

    def wait(self, crawl, state="completed"):
        until(lambda: (status := self.get(crawl))["state"] == state and not status["running"])

    def events(self, crawl, last_id="", stats=False):
        """Yields each event's name, ID and data."""
        with self.client.stream("GET", crawl + "/events", headers={"Last-Event-ID": last_id}) as answer:
            assert answer.headers["Content-Type"].startswith("text/event-stream")
            event = {}
            for line in answer.iter_lines():
                name, _, event[name] = line.partition(": ")
                if not line:
                    if stats or event["event"] != "stats":
                        yield event["event"], event.get("id"), json.loads(event["data"])
                    event = {}

    def metrics(self):
        lines = self.client.get("/metrics").text.splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}
