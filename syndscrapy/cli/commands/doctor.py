"""The command that checks this machine."""

from syndscrapy.cli.command import Call, command
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.process import loading
from syndscrapy.cli.terminal import emit, emit_json
from syndscrapy.records import to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import from_environment
from syndscrapy.settings.state import state_directory


@command("doctor", ("browser_enabled", "browser_path", "browser_no_sandbox"))
async def doctor(call: Call) -> Exit:
    """Check the browser, Redis, PostgreSQL and the state directory.

    Names the fix for each fault. The exit status is 1 if something that you have configured does not work.

    \b
    Examples:
      syndscrapy doctor
      syndscrapy doctor --browser --json
    """
    with loading():
        from syndscrapy.runtime.operations.doctor import examine
    checks = await examine(CrawlConfig(**{**from_environment(), **call.options}), state_directory(call.state_dir))
    if call.json:
        emit_json(to_json(checks))
    for check in () if call.json else checks:
        if not call.quiet or check.status == "failed":
            emit(
                f"{check.status:<7} {check.name}: {check.detail}", *([f"{'':<7} Fix: {check.fix}"] if check.fix else [])
            )
    return Exit.FAILED if any(check.status == "failed" for check in checks) else Exit.DONE
