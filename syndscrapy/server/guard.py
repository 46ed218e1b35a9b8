"""What every request passes first, whichever part serves it: authentication, the body's limit, and metrics."""

import asyncio
import hashlib
import hmac
import logging
import time
from collections.abc import Collection
from urllib.parse import urlsplit

from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from syndscrapy.policy.egress import parse_address
from syndscrapy.runtime.daemon.metrics import REGISTRY, SECONDS
from syndscrapy.server.bodies import MAX_BODY_BYTES
from syndscrapy.server.problems import Problem, failure, for_path

logger = logging.getLogger("syndscrapy")

BODY_SECONDS = 30
HEALTH = ("/healthz", "/readyz")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-dns-prefetch-control", b"off"),
    (b"cache-control", b"no-store"),
]
_LATENCY = Histogram(
    "syndscrapy_http_seconds", "Time until an answer begins.", ("route", "status"), registry=REGISTRY, buckets=SECONDS
)


def _hashed(token: bytes) -> bytes:
    """Digests have one length, so comparing them does not even tell the token's."""
    return hashlib.sha256(token).digest()


class Guard:
    """ASGI middleware that checks a request's token or origin, and bounds its body.

    With no `token`, it keeps out other sites' pages instead. `hosts` are the names that the server goes by.
    """

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str], public: Collection[str]) -> None:
        self._app = app
        self._token = token and _hashed(token.encode(errors="surrogateescape"))
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.monotonic()

        async def send_on(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                route, status = getattr(scope.get("route"), "path", "other"), message["status"]
                _LATENCY.labels(route, f"{status // 100}xx").observe(time.monotonic() - started)
                logger.info("%s %r %d", scope["method"], scope["path"], status, extra={"status": status})
            await send(message)

        headers = Headers(scope=scope)
        body = self._refusal(scope["path"], headers) or await _read_body(headers, receive)
        if isinstance(body, Response):
            await for_path(scope["path"], body)(scope, receive, send_on)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_on)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if path in HEALTH or path in self._public:
            return None
        if not self._token:
            problem = self._foreignness(headers)
            return failure(403, Problem("foreign_origin", problem)) if problem else None
        if path.rstrip("/") == "/mcp" and not self._is_own_origin(headers):  # MCP asks this whatever the token
            return failure(403, Problem("foreign_origin", "pages of other origins are refused; --allow-host adds one"))
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if hmac.compare_digest(_hashed(token.strip().encode("latin-1")), self._token) and scheme.lower() == "bearer":
            return None
        refusal = Problem("unauthorized", "send 'Authorization: Bearer' with the server's SYNDSCRAPY_API_TOKEN")
        return failure(401, refusal, {"WWW-Authenticate": "Bearer"})

    def _is_own_origin(self, headers: Headers) -> bool:
        """Behind a proxy, the Host header may not be the name that the page came from."""
        if (origin := headers.get("origin")) is None:
            return True
        site = origin.lower().partition("://")[2]
        names = self._hosts - {"localhost", "127.0.0.1", "::1"}
        return bool(site) and (site == headers.get("host", "").lower() or site in names)

    def _foreignness(self, headers: Headers) -> str | None:
        """Another site can point a name of its own at this server, but not an address."""
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        address = parse_address(name)
        is_everywhere = self._hosts & {"0.0.0.0", "::"}
        if name not in self._hosts and not (address and (address.is_loopback or is_everywhere)):
            return "without a token, the Host header must be this server's own; --allow-host adds a name"
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}") or headers.get("sec-fetch-site") == "cross-site":
            return "without a token, pages of other origins are refused"
        return None


async def _read_body(headers: Headers, receive: Receive) -> bytes | Response:
    """What is past the limit is read and dropped, as a client that is still sending would miss the answer."""
    body, size, declared = bytearray(), 0, int(headers.get("content-length", 0))
    is_hopeless = declared > MAX_BODY_BYTES and ("expect" in headers or declared > 16 * MAX_BODY_BYTES)
    try:
        async with asyncio.timeout(2 if declared > MAX_BODY_BYTES else BODY_SECONDS):
            while not is_hopeless and size <= 16 * MAX_BODY_BYTES:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise TimeoutError
                size += len(chunk := message.get("body", b""))
                body += chunk if size <= MAX_BODY_BYTES else b""
                if not message.get("more_body"):
                    break
    except TimeoutError:
        if max(size, declared) <= MAX_BODY_BYTES:
            return failure(408, Problem("too_slow", f"a body must arrive within {BODY_SECONDS} seconds"))
    if max(size, declared) > MAX_BODY_BYTES:
        return failure(413, Problem("too_large", f"a body has at most {MAX_BODY_BYTES // 2**20} MiB"))
    return bytes(body)
