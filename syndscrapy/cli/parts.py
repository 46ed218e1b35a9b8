"""`scrape --format`: one part of each record, on its own."""

from syndscrapy.cli.terminal import printable, say
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.exports.records import with_extras
from syndscrapy.store.base import Store


def _shown(text: str) -> str:
    """Text and Markdown reach terminals through pipes and pagers too. Only the source is left exactly as it is."""
    return printable(text.replace("\r\n", "\n"))


async def write_parts(store: Store, output: Output, part: str) -> None:
    """With several URLs, a line that names each page stands before it."""
    is_labelled, gap = (await store.manifest()).seed_count > 1, ""
    with output.open() as file:
        async for rows in store.batches():
            for row in rows:
                capture = await store.capture(row.cursor)
                if capture.page.outcome != "ok":
                    continue
                url, text = capture.page.url, getattr(with_extras(capture, (part,)), part)
                if not text:
                    say(f"Warning: {url} ({capture.page.content_type}) has no text to print")
                    continue
                if is_labelled:
                    text = gap + (f"==> {url} <==" if part == "text" else f"<!-- {url} -->") + "\n" + text
                text, gap = text if text.endswith("\n") else text + "\n", "\n"
                file.write((_shown(text) if part != "content" or file.isatty() else text).encode(errors="replace"))
