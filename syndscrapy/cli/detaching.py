"""`--detach`: submitting a crawl to the fleet, and leaving it to the workers."""

from typing import TYPE_CHECKING

from syndscrapy.cli.command import Call
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.options import switch
from syndscrapy.cli.terminal import emit, emit_json, say
from syndscrapy.errors import OptionError
from syndscrapy.records import to_json
from syndscrapy.settings.fleet import required_fleet

if TYPE_CHECKING:
    from syndscrapy.runtime.operations.job import Job

detach_switch = switch("detach", "In a fleet, only submit it: the workers do the rest.")


def check_detach(detach: bool, output: str | None, strict: bool) -> None:
    if detach:
        required_fleet("--detach")
        if output or strict:
            raise OptionError("detach", "ends before there are results, so it takes neither --output nor --strict")


async def submit(call: Call, job: "Job") -> Exit:
    from syndscrapy.runtime.operations.opening import detach

    status = await detach(job)
    if call.json:
        emit_json(to_json(status))
    else:
        emit(status.crawl_id)
    if not call.quiet:
        say("Submitted; 'syndscrapy worker' does the work.", f"Next: syndscrapy status {status.crawl_id}")
    return Exit.DONE
