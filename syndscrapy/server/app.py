"""The ASGI application, and the HTTP server that runs it."""

import socket
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from syndscrapy.errors import SyndscrapyError
from syndscrapy.runtime.service import Service
from syndscrapy.server.dashboard import FILES, dashboard_routes
from syndscrapy.server.firecrawl.routes import firecrawl_routes
from syndscrapy.server.guard import Guard
from syndscrapy.server.mcp.protocol import mcp_server
from syndscrapy.server.problems import Problem, classify, failure, first_mistake, for_path
from syndscrapy.server.rest.alerts import alert_routes
from syndscrapy.server.rest.crawls import crawl_routes
from syndscrapy.server.rest.events import Streams, event_routes
from syndscrapy.server.rest.fetching import fetching_routes
from syndscrapy.server.rest.find import find_routes
from syndscrapy.server.rest.history import history_routes
from syndscrapy.server.rest.inbox import inbox_routes
from syndscrapy.server.rest.operations import operation_routes
from syndscrapy.server.rest.patterns import pattern_routes
from syndscrapy.server.rest.previews import preview_routes
from syndscrapy.server.rest.responses import FAILURES
from syndscrapy.server.rest.results import result_routes
from syndscrapy.server.rest.watches import watch_routes
from syndscrapy.version import __version__

#: How long answers that are under way get when the server stops.
GOODBYE_SECONDS = 10


async def _explain(request: Request, error: Exception) -> Response:
    return for_path(request.url.path, _failure_of(error))


def _failure_of(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = first_mistake(error.errors(), skip=1)
    if isinstance(error, SyndscrapyError):
        return failure(*classify(error))
    if isinstance(error, HTTPException):
        problem = Problem(HTTPStatus(error.status_code).name.lower(), error.detail)
        return failure(error.status_code, problem, error.headers)
    return failure(500, Problem("internal_error", "the server's log has the cause"))


def build_app(service: Service, streams: Streams, token: str | None, hosts: Collection[str]) -> ASGIApp:
    sessions = StreamableHTTPSessionManager(mcp_server(service), json_response=True, stateless=True)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with service, sessions.run():
            yield

    app = FastAPI(
        title="syndscrapy",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # those pages load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"metrics": False, "logs": False, "operation_spans": False},
    )
    for kind in (SyndscrapyError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)
    documented = [Depends(HTTPBearer(auto_error=False))]  # the guard enforces it
    for router in (
        crawl_routes(service),
        alert_routes(service),
        watch_routes(service),
        inbox_routes(service),
        preview_routes(service),
        result_routes(service),
        history_routes(service),
        find_routes(service),
        pattern_routes(service),
        event_routes(streams),
        fetching_routes(service),
    ):
        app.include_router(router, dependencies=documented, responses=FAILURES)
    app.include_router(firecrawl_routes(service))
    app.include_router(operation_routes(service))
    app.include_router(dashboard_routes())
    app.router.routes += [Route(path, sessions.asgi_app) for path in ("/mcp", "/mcp/")]
    return Guard(app, token, hosts, FILES)


class HttpServer(uvicorn.Server):
    """The HTTP server that runs the application. Signals are its caller's business."""

    def __init__(self, service: Service, token: str | None, hosts: Collection[str]) -> None:
        self._service, self._streams = service, Streams(service.catalog)
        app = build_app(service, self._streams, token, hosts)
        quiet: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}
        super().__init__(
            uvicorn.Config(app, ws="none", lifespan="on", timeout_graceful_shutdown=GOODBYE_SECONDS, **quiet)
        )

    def stop(self) -> None:
        """Answers and page requests that are under way finish; then `run_on` returns."""
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._streams.closed = True
        self._service.stop()
        await super().shutdown(sockets)

    async def run_on(self, listener: socket.socket) -> None:
        await self._serve([listener])
