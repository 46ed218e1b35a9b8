"""Scripted web servers on loopback. Answers are raw bytes, so that a test can get HTTP as wrong as it likes."""

import socket
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

LOCAL, FORBIDDEN, OTHER = "127.0.0.1", "127.0.0.2", "127.0.0.3"
HANG_UP = b""


def answer(body=b"", status=200, kind="text/html; charset=utf-8", **headers):
    body = body.encode() if isinstance(body, str) else body
    fields = {"Content_Type": kind, "Content_Length": len(body)} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in fields.items() if value is not None]
    return "\r\n".join([f"HTTP/1.1 {status} -", *lines, "", ""]).encode("latin-1") + body


def linking(title, *links, extra="", **headers):
    return answer(f"<title>{title}</title>{extra}" + "".join(f'<a href="{link}">link</a>' for link in links), **headers)


def moved(location, status=301, **headers):
    return answer(status=status, Location=location, **headers)


def robots(rules):
    return answer(rules, kind="text/plain")


def slow(seconds, reply):
    def respond(_):
        time.sleep(seconds)
        return reply

    return respond


def sequence(*replies):
    """Each reply once, and the last ever after."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def ladder(size, seconds=0.0):
    """`size` pages titled by their paths, where page n links to pages 2n + 1 and 2n + 2, and back to the top."""
    paths = ["/", *(f"/{n}" for n in range(1, size))]
    return {path: slow(seconds, linking(path, *paths[2 * n + 1 : 2 * n + 3], "/")) for n, path in enumerate(paths)}


@dataclass
class Visit:
    method: str
    path: str
    headers: dict
    body: bytes
    time: float


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        site = self.server.site
        site.sockets.append(self.connection)
        with suppress(OSError, ValueError):
            while line := self.rfile.readline():
                method, path, _ = line.decode().split(" ")
                headers = {}
                while (field := self.rfile.readline().decode()).strip():
                    name, _, value = field.partition(":")
                    headers[name.lower()] = value.strip()
                body = self.rfile.read(int(headers.get("content-length", 0)))
                reply = site.respond(Visit(method, path, headers, body, time.monotonic()))
                for chunk in [reply] if isinstance(reply, bytes) else reply:
                    self.wfile.write(chunk)
                if not isinstance(reply, bytes) or not reply:  # a list or a generator of chunks ends the connection
                    return


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class Site:
    """`pages` maps a path, or "*" for all others, to a reply or to a function of the visit."""

    def __init__(self, pages=(), address=LOCAL, tls=None):
        self.pages, self.visits, self.sockets = dict(pages), [], []
        self.address, self.port, self._tls = address, 0, tls
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self.start()
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"

    def __truediv__(self, path):
        return f"{self.origin}/{path}"

    def start(self):
        self._server = _Server((self.address, self.port), _Connection)
        self._server.site, self.port = self, self._server.server_address[1]
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def respond(self, visit):
        with self._lock:
            self.visits.append(visit)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = self.pages.get(visit.path, self.pages.get("*", answer(status=404)))
        while callable(reply):
            reply = reply(visit)
        with self._lock:
            self._at_once -= 1
        return reply

    @property
    def asked(self):
        """The paths of the pages requested, in order."""
        return [visit.path for visit in self.visits if visit.path not in ("/robots.txt", "/sitemap.xml")]


def until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)
