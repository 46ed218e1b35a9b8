"""Running a job from a shell: progress, output, the closing summary and the exit status."""

import asyncio
import time
from contextlib import suppress

from syndscrapy.cli.command import Call
from syndscrapy.cli.exits import Exit
from syndscrapy.cli.parts import write_parts
from syndscrapy.cli.process import stopped_by_signals
from syndscrapy.cli.progress import show_progress
from syndscrapy.cli.summary import next_command, shortfall_lines, status_lines
from syndscrapy.cli.terminal import complain, emit, emit_json, say
from syndscrapy.errors import SyndscrapyError
from syndscrapy.records import Status, to_json
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.formats import FROM_BODIES
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.fields import field_shortfalls, fill_rate_lines
from syndscrapy.reports.status import counted, read_status, render_lines
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.seeds import seed_problems
from syndscrapy.store.notes import NoteKind

_PATHS = NoteKind[str]("cli")


async def _stream(job: Job, output: Output) -> None:
    """A slow reader blocks only a thread, and falls behind the crawl without holding it up."""
    store, extras = job.crawl.store, job.crawl.config.extras()
    if output.format != "jsonl" or output.is_compressed:  # a named pipe, whose format needs the whole crawl
        async for _ in job.follow():
            pass
        await (await Exporter.of(store, output.format)).save(output)
        return
    try:
        with output.open() as file:
            async for rows in job.follow():
                async for line in lines_of(store, rows, extras):
                    await asyncio.to_thread(file.write, f"{line}\n".encode())
                await asyncio.to_thread(file.flush)
    except SyndscrapyError as error:
        job.stop("output_error", error)
        raise


async def run_job(call: Call, job: Job, stream: Output | None = None) -> None:
    store = job.crawl.store
    progress = None if call.quiet else asyncio.create_task(show_progress(store, stdout_is_busy=bool(stream)))
    streaming = stream and asyncio.create_task(_stream(job, stream))
    try:
        with stopped_by_signals(job.stop, say):
            await job.run()
    finally:
        if progress:
            progress.cancel()
            with suppress(asyncio.CancelledError):
                await progress
        if streaming:
            await streaming


async def _exit_status(job: Job, status: Status, *, strict: bool, explained: bool = False) -> Exit:
    if job.stop_reason in ("interrupted", "paused"):
        return Exit.INTERRUPTED
    if job.stop_reason:
        complain(f"the crawl was {job.stop_reason} before its end")
        return Exit.FAILED
    if not status.stats.done:
        if not explained:
            complain(f"no seed was fetched. {await anext(seed_problems(job.crawl), '')}")
        return Exit.FAILED
    if status.state != "completed":
        return Exit.FAILED
    return Exit.PAGES_FAILED if strict and status.stats.failed else Exit.DONE


async def _remembered(job: Job, output: Output | None) -> Output | None:
    """A file named once is brought up to date by every later run, also by one that streams."""
    store = job.crawl.store
    if output and not output.is_stream:
        await Exporter.of(store, output.format)  # refuses now what it would refuse at the end
        await _PATHS.put(store, "output", str(output))
        return output
    path = await _PATHS.get(store, "output")
    return Output.to(path) if path else None


async def _save(job: Job, output: Output, status: Status, *, quiet: bool) -> None:
    """Yesterday's results are worth more than a run that fetched nothing."""
    if not status.stats.done and output.path and output.path.exists():
        say(f"{output} is left as it was, as no page was fetched.")
        return
    exporter = await Exporter.of(job.crawl.store, output.format)
    await exporter.save(output)
    say(*([] if quiet else [f"Wrote {exporter.written} to {output}"]), *exporter.remarks)


async def run_crawl(call: Call, job: Job, output: Output | None, *, strict: bool) -> Exit:
    async with job:
        store, started = job.crawl.store, time.monotonic()
        file = await _remembered(job, output)
        stream = output if output and output.is_stream else None
        (say if stream or call.json else emit)(job.crawl.id)
        await run_job(call, job, stream)
        status = await read_status(store)
        if call.json:
            (say if stream else emit_json)(to_json(status))
        say(*(shortfall_lines(status.incomplete) if call.quiet else status_lines(status)))
        if file:
            await _save(job, file, status, quiet=call.quiet)
        if not call.quiet and status.stats.done:
            say(f"This run took {time.monotonic() - started:.1f} s.")
            if status.state != "cancelled":  # `delete` cancels first, so the crawl may be about to vanish
                say(next_command(status, call.state_dir, exported=bool(file or stream)))
        return await _exit_status(job, status, strict=strict)


async def run_scrape(call: Call, job: Job, output: Output, *, strict: bool, part: str | None = None) -> Exit:
    async with job:
        if output.format in FROM_BODIES:
            await job.crawl.refresh(await job.crawl.store.revise(job.crawl.config.given() | {"store_bodies": True}))
        await run_job(call, job, output if output.is_stream and not part else None)
        status = await read_status(job.crawl.store)
        if part and status.stats.done:
            await write_parts(job.crawl.store, output, part)
        elif not part and not output.is_stream:
            await _save(job, output, status, quiet=True)
        exit_status = await _exit_status(job, status, strict=strict, explained=True)
        for problem in dict.fromkeys([problem async for problem in seed_problems(job.crawl)]):
            say(f"{'Warning' if exit_status == Exit.DONE else 'Error'}: {problem}")
        say(*(() if call.quiet else fill_rate_lines(status.stats)), *field_shortfalls(status.stats))
        say(*render_lines(status.stats))
        if status.stats.needs_browser and not call.quiet:
            say(f"{counted(status.stats.needs_browser, 'page')} may need JavaScript to show content; try --browser.")
        return exit_status
