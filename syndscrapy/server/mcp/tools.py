"""The MCP tools. A tool's docstring is what the model is told, and its argument's class is its schema."""

import asyncio
import json
import time
from collections.abc import AsyncIterator

from pydantic import Field

from syndscrapy.errors import FetchError, OptionError, OutputError, SyndscrapyError
from syndscrapy.records import DONE, to_json
from syndscrapy.reports.corpus.find import find
from syndscrapy.reports.explain import explain
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.paging import Selection, extras_for, read_record_batch
from syndscrapy.reports.patterns import read_patterns
from syndscrapy.runtime.operations.all_changes import all_changes
from syndscrapy.runtime.operations.forgetting import forget
from syndscrapy.runtime.operations.watches import stored_options
from syndscrapy.runtime.service import Service
from syndscrapy.server import alerts, bodies, markdown
from syndscrapy.server.rest.find import FindQuery
from syndscrapy.server.rest.patterns import ForgetRequest, SkippedQuery
from syndscrapy.version import __version__

POLL_SECONDS = 0.25
#: Of an answer's size, this much is kept for its heading and the directions to the rest.
MARGIN = 400
MAX_EXPORT_BYTES = 16 * 2**20

_RULE = "\n\n---\n\n"


class Paged(bodies.Asked):
    """The arguments of a tool whose answer may be cut."""

    max_chars: int = Field(20_000, ge=1000, le=500_000, description="The longest answer that you want.")
    start: bodies.Cursor = Field(0, description="The character to start at, as an answer that was cut tells you.")


class OfCrawl(bodies.Asked):
    """The arguments of a tool that works on one crawl."""

    crawl_id: str = Field(description="As create_crawl gave it.")


class Scrape(Paged, bodies.ScrapeRequest):
    """The arguments of `scrape`."""


class Map(Paged, bodies.MapRequest):
    """The arguments of `map`."""


class Search(Paged, bodies.SearchRequest):
    """The arguments of `search`."""


class Create(bodies.CrawlRequest):
    """The arguments of `create_crawl`."""

    monitor: bool = Field(False, description="Keep rechecking the completed crawl, for get_changes.")


class Progress(OfCrawl):
    """The arguments of `get_crawl`."""

    wait_seconds: float = Field(0, ge=0, le=50, description="Wait up to this long for the crawl to end.")


class Results(Paged, bodies.ResultsQuery, OfCrawl):
    """The arguments of `get_crawl_results`."""

    include_markdown: bool = Field(True, description="Give each page's main content. Turn it off for a short list.")


class Changes(Paged, bodies.ChangesQuery, OfCrawl):
    """The arguments of `get_changes`."""


class Find(Paged, FindQuery, OfCrawl):
    """The arguments of `find`."""


class Export(Paged, bodies.ExportQuery, OfCrawl):
    """The arguments of `export`."""


class Patterns(Paged, OfCrawl):
    """The arguments of `get_patterns`."""


class Skipped(Paged, SkippedQuery, OfCrawl):
    """The arguments of `get_skipped`."""


class Forget(ForgetRequest, OfCrawl):
    """The arguments of `forget`."""


class Explain(Paged, OfCrawl):
    """The arguments of `explain_url`."""

    url: bodies.Url = Field(description="The URL in question.")


class Cancel(OfCrawl):
    """The arguments of `cancel_crawl`."""

    hard: bool = Field(False, description="Drop the requests in flight, instead of finishing them.")


class Edit(bodies.EditRequest, OfCrawl):
    """The arguments of `edit_crawl`."""


class Listing(Paged):
    """The arguments of `list_crawls`."""

    tag: str | None = Field(None, max_length=100, description="Only the crawls with this tag.")


class AllChanges(Paged, bodies.AllChangesQuery):
    """The arguments of `get_all_changes`."""


async def _fitting(texts: AsyncIterator[str], most: int) -> list[str]:
    """At least one, however long."""
    taken, size = list[str](), MARGIN
    async for text in texts:
        if (size := size + len(text) + len(_RULE)) > most and taken:
            break
        taken.append(text)
    return taken


class Tools:
    """The MCP tools, one method each."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._catalog = service.catalog

    async def scrape(self, asked: Scrape) -> str:
        """Fetch one web page and return its main content as Markdown. It obeys robots.txt and stores nothing.
        Give `fields` to read values by CSS selector, and render="auto" if the page needs JavaScript."""
        options = {"include_markdown": True, **asked.options()}
        record = json.loads(await self._service.one_off_jobs.scrape(asked.url, options))
        if record["outcome"] not in DONE:
            raise FetchError(markdown.page_text(record))
        return markdown.page_text(record)

    async def map(self, asked: Map) -> str:
        """List a site's URLs, from its sitemaps or else by following links. Use it to find the pages worth a scrape;
        narrow it with `include` or scope="prefix"."""
        return markdown.map_text(await self._service.one_off_jobs.map(asked.url, asked.options(), asked.limit))

    async def search(self, asked: Search) -> str:
        """Search the web, and return each hit's title, URL and description. With scrape=true, its content too."""
        options = {"include_markdown": True, **asked.options()}
        hits = await self._service.one_off_jobs.search(
            asked.query, options, asked.provider, asked.limit, scrape=asked.scrape
        )
        return _RULE.join(markdown.hit_text(*each) for each in enumerate(hits, 1)) or "No hits."

    async def create_crawl(self, asked: Create) -> str:
        """Start crawling a whole site in the background, and return its crawl_id at once. Set `max_pages` unless you
        want every page. Then call get_crawl, and get_crawl_results. For a single page use scrape."""
        options = {"monitor": False, **asked.options()}
        status = await self._service.submit(
            asked.urls, options, crawl_id=asked.crawl_id, spider=asked.spider, front_end="mcp"
        )
        return markdown.status_text(status)

    async def get_crawl(self, asked: Progress) -> str:
        """A crawl's state and counts, and each way in which its results are incomplete."""
        deadline = time.monotonic() + asked.wait_seconds
        while (status := await self._service.status(asked.crawl_id)).state == "active":
            if time.monotonic() >= deadline:
                break
            await asyncio.sleep(POLL_SECONDS)
        return markdown.status_text(status)

    async def get_crawl_results(self, asked: Results) -> str:
        """Read a crawl's pages as Markdown, as many as fit, even while it runs. Filter with `q` or `outcome`."""
        async with await self._catalog.open(asked.crawl_id) as store:
            manifest = await store.manifest()
            options = {"include_markdown": manifest.options.get("store_bodies", True), **asked.options()}
            extras, selection = await extras_for(store, options), Selection(asked.outcome, asked.q, asked.only())
            rows, total, has_more = await read_record_batch(store, asked.limit, asked.cursor, asked.offset, selection)
            pages = (markdown.page_text(json.loads(line)) async for line in lines_of(store, rows, extras))
            texts = await _fitting(pages, asked.max_chars)
        ending = "That is all so far; the crawl is still running." if manifest.state == "active" else "That is all."
        if has_more or len(texts) < len(rows):
            cursor = rows[len(texts) - 1].cursor
            ending = f"For the next pages, call get_crawl_results with cursor={cursor}, and no start or offset."
        return _RULE.join([f"{len(texts)} of the {total} pages of crawl {asked.crawl_id}", *texts, ending])

    async def get_changes(self, asked: Changes) -> str:
        """What has changed on a monitored site since its crawl: new pages, edits as diffs, and pages that are gone.
        With grouped=true, an edit that many pages show is told once.
        A crawl is monitored only if it was created with monitor=true."""
        async with await self._catalog.open(asked.crawl_id) as store:
            changes, has_more = await asked.read(store)
            checks = sum((await store.stats()).checks.values())

        async def each_text() -> AsyncIterator[str]:
            for change in changes:
                yield markdown.change_text(change)

        if not (texts := await _fitting(each_text(), asked.max_chars)):
            return f"No changes, in {checks} rechecks so far." if checks else "No page has been rechecked yet."
        which = "the next" if has_more or len(texts) < len(changes) else "later"
        cursor = changes[len(texts) - 1].cursor
        name = f"since={asked.since}, cursor" if asked.grouped and which == "the next" else "since"
        return _RULE.join([*texts, f"For {which} changes, call get_changes with {name}={cursor}, and no start."])

    async def find(self, asked: Find) -> str:
        """Search the pages and documents that a crawl has stored, and return the best with snippets. A page must have
        all the words of `q`, so give a few keywords. Use it before get_crawl_results on a large crawl."""
        async with await self._catalog.open(asked.crawl_id) as store:
            hits = await find(store, asked.q, asked.limit, asked.offset)
        texts = (
            markdown.hit_text(number, vars(hit) | {"description": hit.snippet})
            for number, hit in enumerate(hits, asked.offset + 1)
        )
        return "\n\n".join(texts) or "No stored page has all of these words."

    async def export(self, asked: Export) -> str:
        """A crawl as one text, such as format="chunks" for an index, or "llms" for a list of its pages. With `since`,
        at first "start", only what is new, changed or gone."""
        if asked.format == "warc":
            raise OptionError("format", "a WARC archive is no text; export it over REST")
        data = bytearray()
        async with await self._catalog.open(asked.crawl_id) as store:
            exporter = await Exporter.of(
                store,
                asked.format,
                asked.options(),
                items=asked.items,
                since=asked.since,
                chunk_size=asked.chunk_size,
                only=asked.only(),
            )
            async for chunk in exporter.chunks():
                data += chunk
                if len(data) > MAX_EXPORT_BYTES:
                    raise OutputError(f"it is over {MAX_EXPORT_BYTES // 2**20} MiB; use find, or export it over REST")
        heading = f'Next time, give since="{exporter.next_cursor}".\n\n' if exporter.next_cursor else ""
        return heading + data.decode(errors="replace")

    async def add_watch(self, asked: bodies.WatchRequest) -> str:
        """Watch one page for changes, such as a product's price. Give `every` ("1h") or a cron `schedule`, and `when`
        for conditions on alerts. It is checked while this server, or 'syndscrapy watch', runs."""
        return markdown.status_text(await self._service.add_watch(asked.url, asked.options(), asked.crawl_id, "mcp"))

    async def edit_crawl(self, asked: Edit) -> str:
        """Change the stored options of a watch or crawl, such as `title`, `tags` or `every`. It fetches nothing."""
        return markdown.watch_line(await self._service.edit(asked.crawl_id, asked.revisions()))

    async def get_options(self, asked: OfCrawl) -> str:
        """The stored options of a watch or crawl, as JSON, without those that may hold a secret."""
        return json.dumps(await stored_options(self._catalog, asked.crawl_id), ensure_ascii=False)

    async def list_crawls(self, asked: Listing) -> str:
        """All watches and crawls, each with its title, price, last change, next check and any failure."""
        problems: list[SyndscrapyError] = []
        lines = map(markdown.watch_line, await self._service.statuses(problems.append, asked.tag))
        return "\n".join([*lines, *(f"- unreadable: {problem}" for problem in problems)]) or "There are none."

    async def check_now(self, asked: OfCrawl) -> str:
        """Have every page of a watch or crawl checked now, in the background. Then call get_changes."""
        return markdown.watch_line(await self._service.recrawl(asked.crawl_id, {}, force=True))

    async def get_all_changes(self, asked: AllChanges) -> str:
        """What has changed in all watches and crawls. Use order="newest" for the latest."""
        problems: list[SyndscrapyError] = []
        rows, cursor = await all_changes(self._catalog, asked.search(), problems.append)
        texts = [f"crawl_id: {row.crawl_id}\n{markdown.change_text(row)}" for row in rows] or ["No changes."]
        more = [f'For more, call get_all_changes with cursor="{cursor}", and no start.'] if cursor else []
        return _RULE.join([*texts, *(f"Unreadable: {problem}" for problem in problems), *more])

    async def delete_crawl(self, asked: OfCrawl) -> str:
        """Remove a watch or crawl and all that it stored, for good."""
        await self._service.delete(asked.crawl_id)
        return f"Deleted {asked.crawl_id}."

    async def get_patterns(self, asked: Patterns) -> str:
        """A crawl's families of URLs, one JSON object a line: what each yielded, whether it was cut short, and the
        `exclude` that leaves it out. Use it when a crawl has too many pages, or the wrong ones."""
        async with await self._catalog.open(asked.crawl_id) as store:
            return "\n".join(map(to_json, await read_patterns(store))) or "The crawl has no URL yet."

    async def get_skipped(self, asked: Skipped) -> str:
        """The URLs that a crawl did not fetch, each with the reason."""
        async with await self._catalog.open(asked.crawl_id) as store:
            found = await asked.read(store)
        more = [f"For more, call get_skipped with cursor={found.next_cursor}, and no start."] if found.has_more else []
        return "\n".join([*(f"- {each.url} ({each.reason}): {each.detail}" for each in found.items), *more]) or "None."

    async def forget(self, asked: Forget) -> str:
        """Remove the pages whose URL matches from a crawl, with their history, and keep them from coming back.
        Try dry_run=true first."""
        result = await forget(self._catalog, asked.crawl_id, asked.match, dry_run=asked.dry_run)
        return f"Pages {'that would be ' * asked.dry_run}removed: {result.pages}. Seeds kept: {result.seeds_kept}."

    async def explain_url(self, asked: Explain) -> str:
        """Why a crawl fetched, queued, skipped or never saw a URL. Use it when a page is missing from the results."""
        async with await self._catalog.open(asked.crawl_id) as store:
            return markdown.explanation_text(await explain(store, asked.url))

    async def cancel_crawl(self, asked: Cancel) -> str:
        """Stop a crawl and its monitoring for good. The pages that it has stay readable."""
        return markdown.status_text(await self._service.cancel(asked.crawl_id, hard=asked.hard))

    async def test_alert(self, asked: alerts.TrialArguments) -> str:
        """Send a test alert to a crawl's receivers, or to those given, and say for each whether it arrived."""
        return to_json(await alerts.try_receivers(self._service, asked.crawl_id, asked))

    async def list_receivers(self, asked: bodies.Asked) -> str:
        """The receivers, by name, and the services that this server allows as `notify`."""
        return to_json(alerts.allowed_receivers(self._service))

    async def import_watches(self, asked: alerts.ImportArguments) -> str:
        """Add the watches in urlwatch's urls.yaml or a changedetection.io backup, and name each lost setting."""
        return to_json(await alerts.import_file(self._service, asked.content()))

    async def health(self, asked: bodies.Asked) -> str:
        """Whether this server and its storage work."""
        await self._service.check()
        return f"syndscrapy {__version__} is ready, with {self._service.backend} storage."
