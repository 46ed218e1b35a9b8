"""The commands that crawl for other programs."""

import os
import socket

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.observing import observe, observing_switches
from syndscrapy.cli.options import option
from syndscrapy.cli.process import loading, stopped_by_signals
from syndscrapy.errors import OptionError, SyndscrapyError, UsageError
from syndscrapy.settings.extras import needing
from syndscrapy.settings.groups import ALL_OPTIONS

TOKEN = "SYNDSCRAPY_API_TOKEN"

_max_crawls = option(
    "--max-crawls", metavar="N", type=click.IntRange(1), default=50, help="Most active crawls at once.  [default: 50]"
)


def _token(auth: bool) -> str | None:
    token = os.environ.get(TOKEN, "").strip()
    if auth and not token:
        raise UsageError(
            f"{TOKEN} is not set. Set it to a long secret, such as the output of 'openssl rand -hex 24', "
            "or use --no-auth to let in every program that can reach the port"
        )
    if auth and not (token.isascii() and token.isprintable()):
        raise OptionError(TOKEN, "must be printable ASCII, or clients could not send it")
    return token if auth else None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SyndscrapyError(f"cannot listen on {host}:{port}: {cause}; see --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener


@command("serve", ALL_OPTIONS)
@option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen.  [default: 127.0.0.1]")
@option("--port", default=8080, metavar="N", type=click.IntRange(0, 65535), help="[default: 8080]")
@option("--auth/--no-auth", default=True, help=f"Ask callers for {TOKEN}.  [default: on]")
@option("--allow-host", metavar="NAME", multiple=True, help="With --no-auth, a name for this server. Repeatable.")
@_max_crawls
@observing_switches
async def serve(
    call: Call,
    host: str,
    port: int,
    auth: bool,
    allow_host: tuple[str, ...],
    max_crawls: int,
    log_json: bool,
    trace: bool,
) -> None:
    """Serve the REST API, the dashboard and MCP.

    It runs and monitors crawls itself, or in a fleet leaves them to the workers. Its options are defaults for each
    request, and those on networks, robots.txt, pace and size are also a ceiling.

    \b
    Examples:
      SYNDSCRAPY_API_TOKEN=... syndscrapy serve --max-pages 10000
      syndscrapy serve --no-auth
    """
    token = _token(auth)
    tell = observe(log_json=log_json, trace=trace)
    with loading(), needing("server"):
        from syndscrapy.runtime.service import Service
        from syndscrapy.server.app import HttpServer
    service = Service(call.options, call.state_dir, max_crawls)
    if not service.catalog.has_workers:  # a fleet's servers may come up later, and /readyz says so meanwhile
        await service.check()
    server = HttpServer(service, token, (host, *allow_host))
    with _listen(host, port) as listener, stopped_by_signals(server.stop, tell):
        if not call.quiet:
            origin = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            tell(f"Serving {service.backend} crawls{'' if token else ', without authentication,'} on {origin}")
        await server.run_on(listener)


@command("mcp", ALL_OPTIONS)
@_max_crawls
@observing_switches
async def mcp(call: Call, max_crawls: int, log_json: bool, trace: bool) -> None:
    """Serve MCP over standard input and output, for an AI agent.

    Its options are defaults and a ceiling, as those of 'serve' are.

    \b
    Example:
      syndscrapy mcp --max-pages 500 --state-dir ~/crawls
    """
    observe(log_json=log_json, trace=trace)
    with loading(), needing("server"):
        from syndscrapy.runtime.service import Service
        from syndscrapy.server.mcp.protocol import serve_stdio
    await serve_stdio(Service(call.options, call.state_dir, max_crawls, only_from="mcp"))
