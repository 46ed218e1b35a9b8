"""A small bundled site, served on loopback. Like a real one, no two of its answers are the same."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from itertools import count, cycle

_MOVED = {"/sale.html": "/brass-lamp.html"}
_ADVERTS = ("Cheap flights to Rome", "New sofas in stock", "Learn the cello", "Seeds by post", "Boats for hire")


class Shop(ThreadingHTTPServer):
    """The demo's HTTP server, which serves a small shop on loopback."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.brass_price, self.wood = 89, "ash"
        self._views, self._adverts = count(1200), cycle(_ADVERTS)

    def page(self, path: str) -> bytes | None:
        files = {f"/{file.name}": file for file in resources.files("syndscrapy.demo").joinpath("site").iterdir()}
        if not (file := files.get("/index.html" if path == "/" else path)):
            return None
        values = {
            "price": self.brass_price,
            "wood": self.wood,
            "number": next(self._views),
            "advert": next(self._adverts),
            "clock": f"{datetime.now():%H:%M:%S}",
            "token": secrets.token_hex(8),
        }
        text = file.read_text("utf-8")
        for name, value in values.items():
            text = text.replace("{{" + name + "}}", str(value))
        return text.encode()


class _Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        body = self.server.page(self.path)
        self.send_response(301 if self.path in _MOVED else 200 if body else 404)
        if self.path in _MOVED:
            self.send_header("Location", _MOVED[self.path])
        self.send_header("Content-Type", "text/plain" if self.path.endswith(".txt") else "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, format: str, *args: object) -> None:
        """The tour prints its own account."""


@contextmanager
def serve_site() -> Iterator[Shop]:
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
