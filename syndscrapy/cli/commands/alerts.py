"""The command that tries receivers out."""

import click

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.process import loading
from syndscrapy.cli.terminal import emit, emit_json
from syndscrapy.records import to_json


@command("test-alert", ("notify", "webhook", "allow_private_networks", "allow_network", "only_network"))
@click.argument("crawl_id", metavar="[ID]", required=False)
async def try_receivers(call: Call, crawl_id: str | None) -> Exit:
    """Send a test alert to a crawl's receivers, or to those given.

    \b
    Examples:
      syndscrapy test-alert lamp
      syndscrapy test-alert --notify ntfy://my-lamps
    """
    with loading():
        from syndscrapy.runtime.operations.alerting import send_test_alert
    receivers = await send_test_alert(call.catalog, crawl_id, call.options)
    if call.json:
        emit_json(to_json(receivers))
    else:
        emit(*(f"{receiver.name}: {receiver.error or 'delivered'}" for receiver in receivers))
    return Exit.FAILED if any(receiver.error for receiver in receivers) else Exit.DONE
