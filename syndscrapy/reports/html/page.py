"""Putting the report together."""

from base64 import b64encode
from collections.abc import AsyncIterator
from hashlib import sha256
from importlib.resources import files
from tempfile import TemporaryFile

from syndscrapy.policy.urls import origin_of
from syndscrapy.records import DONE, Page, Status, timestamp, to_json
from syndscrapy.reports.html.changes import latest_changes
from syndscrapy.reports.html.charts import Charts
from syndscrapy.reports.html.markup import link, note, text
from syndscrapy.reports.html.problems import SHOWN_ROWS, failed_pages, link_problems
from syndscrapy.reports.status import read_status
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import Store
from syndscrapy.version import __version__

#: The tree travels as data, and a browser draws only the branches that are opened.
MOST_IN_TREE = 250_000

_FILTER = """<p class="filter">
<input id="narrow" placeholder="Filter problems and changes" aria-label="Filter problems and changes">
<select id="kind" aria-label="Kind"><option value="">All kinds</option><option value="problem">Problems</option>
<option value="semantic_changed">Changed</option><option value="new">New</option><option value="gone">Gone</option>
<option value="moved">Moved</option></select> <output id="narrowed"></output></p>"""


def _leaf(page: Page) -> bytes:
    failure = "" if page.outcome in DONE else page.cause.replace("_", " ")
    about = f"→ {page.final_url}" if page.redirects else page.title or ""
    return to_json([page.url, about[:150], failure]).replace("<", "\\u003c").encode()


def _head(status: Status, script: str) -> str:
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<meta name="referrer" content="no-referrer"><meta http-equiv="x-dns-prefetch-control" content="off">
<title>{text(status.crawl_id)}: crawl report</title>
<style>{files(__package__).joinpath("report.css").read_text("utf-8")}</style></head><body>
"""


def _overview(status: Status, problems: int, changes: int) -> str:
    stats, more = status.stats, f" and {status.seed_count - 1:,} more" * (status.seed_count > 1)
    seeds = link(status.seeds[0], "") + more if status.seeds else f"The spider {text(status.spider)}"
    figures = (
        ("Pages", stats.done, "pages", ""),
        ("Failed", stats.failed, "problems", "bad"),
        ("Link problems", problems, "problems", "bad"),
        ("Changes", changes, "changes", ""),
        ("Queued", stats.queued + stats.in_flight, "pages", "warn"),
        ("Skipped", stats.skipped, "pages", ""),
    )
    cards = "".join(
        f'<a href="#{section}"><b class="{tone if count else ""}">{count:,}</b>{name}</a>'
        for name, count, section, tone in figures
    )
    lines = "".join(f"<li>{text(line)}</li>" for line in status.incomplete)
    return f"""<header><h1>{text(status.crawl_id)}</h1>
<p class="note">{seeds} · {status.state} · started <time>{text(status.created_at)}</time></p></header>
<nav>{cards}</nav>{f"<aside><h3>Incomplete</h3><ul>{lines}</ul></aside>" if lines else ""}
"""


async def report_chunks(store: Store) -> AsyncIterator[bytes]:
    status, charts, failed, count = await read_status(store), Charts(), list[Page](), 0
    home = origin_of(status.seeds[0]) if status.seeds else ""
    script = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("tree.js", "filters.js"))
    with TemporaryFile() as tree:
        async for _, page in pages_of(store):
            charts.add(page)
            if page.outcome not in DONE and len(failed) < SHOWN_ROWS:
                failed.append(page)
            if count < MOST_IN_TREE:
                tree.write((b",\n" if count else b"") + _leaf(page))
            count += 1
        problem_count, problems = await link_problems(store, home)
        change_count, changes = await latest_changes(store, home)
        cut = note(f"The first {MOST_IN_TREE:,} of {count:,} pages.") if count > MOST_IN_TREE else ""
        yield f"""{_head(status, script)}{_overview(status, problem_count, change_count)}<main>{charts.html()}{_FILTER}
<h2 id="problems">Problems</h2>{failed_pages(failed, status.stats.failed, store.crawl_id, home)}{problems}
<h2 id="changes">Changes</h2>{changes}
<h2 id="pages">Pages</h2>{cut}<noscript>{note("The tree of pages needs JavaScript.")}</noscript>
<p class="filter"><input id="find" type="search" placeholder="Find by URL or title" aria-label="Find by URL or title">
<label><input id="failed" type="checkbox"> Only failed</label> <output id="found"></output></p><ul id="tree"></ul>
</main><footer class="note">Made by syndscrapy {__version__} at <time>{timestamp()}</time></footer>
<script id="data" type="application/json">[""".encode(errors="replace")
        tree.seek(0)
        while chunk := tree.read(2**16):
            yield chunk
    yield f"]</script>\n<script>{script}</script></body></html>\n".encode()
