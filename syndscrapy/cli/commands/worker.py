"""The command that serves a fleet."""

import sys

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.observing import observe, observing_switches, serve_metrics
from syndscrapy.cli.options import option, switch
from syndscrapy.cli.process import loading, stopped_by_signals
from syndscrapy.cli.terminal import say
from syndscrapy.settings.extras import needing
from syndscrapy.settings.fleet import required_fleet
from syndscrapy.settings.groups import all_but
from syndscrapy.settings.sources import from_environment
from syndscrapy.store import fleet_catalog
from syndscrapy.store.base import LEASE_SECONDS

#: These are settled when a crawl is submitted.
_SUBMITTERS = ("merge_trailing_slash", "cookies_file", "proxy_file")


@command("worker", all_but(*_SUBMITTERS))
@switch("once", "Leave when no crawl that this worker may serve has work.")
@option(
    "--lease-seconds",
    metavar="N",
    type=click.FloatRange(1, 3600),
    default=LEASE_SECONDS,
    help=f"How long after this worker's death its URLs go to others.  [default: {LEASE_SECONDS:g}]",
)
@option("--metrics-port", metavar="N", type=click.IntRange(1, 65535), help="Serve Prometheus metrics here.")
@option("--metrics-host", metavar="ADDRESS", default="127.0.0.1", help="[default: 127.0.0.1]")
@observing_switches
async def worker(
    call: Call,
    once: bool,
    lease_seconds: float,
    metrics_port: int | None,
    metrics_host: str,
    log_json: bool,
    trace: bool,
) -> Exit:
    """Serve the fleet's crawls, rechecks and webhooks.

    It needs SYNDSCRAPY_REDIS_URL and SYNDSCRAPY_POSTGRES_DSN. Its options are defaults for each crawl, and those on
    networks, robots.txt, pace and size are also a ceiling.

    \b
    Examples:
      syndscrapy worker --concurrency 64
      syndscrapy worker --once --allow-network 10.0.0.0/8
    """
    catalog = fleet_catalog(required_fleet("a worker"))
    tell = observe(log_json=log_json, trace=trace)
    with loading(), needing("server"):
        from syndscrapy.runtime.daemon.serving import Worker
    if metrics_port:
        serve_metrics(metrics_host, metrics_port)
    worker = Worker(catalog, from_environment() | call.options, lease_seconds)
    sys.setswitchinterval(0.001)  # a thread that has a crawl locked should not wait long for the interpreter
    if not (call.quiet or once or log_json):
        say("Working for the fleet; Ctrl-C stops once the requests in flight have finished.")
    with stopped_by_signals(worker.stop, tell):
        await worker.run(once=once)
    if once and worker.stopped:
        return Exit.INTERRUPTED
    return Exit.FAILED if once and worker.failed else Exit.DONE
