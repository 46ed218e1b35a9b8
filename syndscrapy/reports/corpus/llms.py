"""A crawl as the llms.txt and llms-full.txt that a site serves at its root (https://llmstxt.org)."""

from collections.abc import AsyncIterator

from syndscrapy.policy.urls import split
from syndscrapy.records import Page
from syndscrapy.reports.corpus.pages import current_capture
from syndscrapy.reports.exports.corpus import escaped
from syndscrapy.reports.exports.formats import ExportCounts
from syndscrapy.reports.exports.records import with_site_extras
from syndscrapy.reports.walk import pages_of, scratch
from syndscrapy.store.base import Store


def _description(page: Page) -> str:
    return escaped(page.description or next(iter(page.open_graph.get("og:description", ())), ""))


def _section(url: str) -> str:
    """The host, and the first folder of the path."""
    _, host, path, _ = split(url)
    return host + path[: path.find("/", 1) + 1]


async def llms_text(store: Store, counts: ExportCounts, *, full: bool) -> AsyncIterator[bytes]:
    """A list of the pages by section, or with `full` their whole Markdown. The shallowest page names the site."""
    with scratch("CREATE TABLE pages (section, url, depth, title, description, cursor)") as listed:
        async for cursor, page in pages_of(store):
            if page.outcome == "ok":
                url = page.final_url
                row = _section(url), url, page.depth, escaped(page.title or url), _description(page), cursor
                listed.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?)", row)
        home = listed.execute("SELECT title, description FROM pages ORDER BY depth, length(url), url").fetchone()
        name, summary = home or (store.crawl_id, "")
        yield (f"# {name}\n" + (f"\n> {summary}\n" if summary else "")).encode()
        current = None
        for section, url, _, title, description, cursor in listed.execute("SELECT * FROM pages ORDER BY section, url"):
            if not full:
                heading = f"\n## {escaped(section)}\n\n" if section != current else ""
                target, current = url.replace("(", "%28").replace(")", "%29"), section
                yield f"{heading}- [{title}]({target}){': ' * bool(description)}{description}\n".encode()
            elif capture := await current_capture(store, cursor):
                text = ((await with_site_extras(store, capture, ("markdown",))).markdown or "").strip("\n")
                yield f"\n---\n\n# {title}\n\nSource: <{url}>\n\n{text}\n".encode(errors="replace")
            counts.count += 1
