"""A small bundled site, served on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources

_MOVED = {"/sale.html": "/brass-lamp.html"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        files = {f"/{file.name}": file for file in resources.files("syndscrapy.demo").joinpath("site").iterdir()}
        file = files.get("/index.html" if self.path == "/" else self.path)
        body = file.read_bytes() if file else b""
        self.send_response(301 if self.path in _MOVED else 200 if file else 404)
        if self.path in _MOVED:
            self.send_header("Location", _MOVED[self.path])
        self.send_header("Content-Type", "text/plain" if self.path.endswith(".txt") else "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The tour prints its own account."""


@contextmanager
def serve_site() -> Iterator[str]:
    """Yields the site's origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
