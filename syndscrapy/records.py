"""The frozen records that every layer shares, and their JSON form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

from syndscrapy.errors import StoreError

Outcome = Literal["ok", "duplicate", "http_error", "blocked", "failed"]
State = Literal["active", "paused", "completed", "cancelled", "failed"]
Verdict = Literal["fetched", "queued", "skipped", "unseen"]
ChangeClass = Literal[
    "new", "not_modified", "unchanged", "representation_changed", "semantic_changed", "gone", "failed"
]
Headers = list[tuple[str, str]]

#: The parts of a record that are there only on request, each with its `include_` option.
EXTRAS = ("text", "markdown", "content", "structured", "headers")

#: The outcomes that `Stats.done` counts.
DONE: tuple[Outcome, ...] = ("ok", "duplicate")
#: The changes that a user is told of unasked.
NOTABLE: tuple[ChangeClass, ...] = ("new", "semantic_changed", "gone")

T = TypeVar("T")

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=vars).encode


def to_json(value: object) -> str:
    """One line of JSON, even for readers that also break lines at Unicode's separators."""
    text = _encode(value)
    if text.isascii():
        return text
    text = text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return text.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its JSON escape


def from_fields(kind: type[T], stored: Mapping[str, Any]) -> T:
    """A dataclass from its stored JSON object. Fields that only a later version knows are passed over."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**{name: value for name, value in stored.items() if name in known})


def timestamp(seconds: float | None = None) -> str:
    """Now, or `seconds` since the epoch."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(min(seconds, 2**35), UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Redirect:
    """One hop of a redirect chain: the URL that redirected, and its status."""

    url: str
    status: int


@dataclass(frozen=True)
class PageError:
    """The reason why a page failed: a code, and a message for the user."""

    code: str
    message: str


@dataclass(frozen=True)
class Render:
    """The judgement of whether a page needs a browser, with its reasons."""

    needed: bool = False
    reasons: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Page:
    """The record of one URL that was attempted, even if it failed. A skipped URL has none."""

    #: As it was linked.
    url: str
    final_url: str
    #: Each hop's `url` and `status`.
    redirects: list[Redirect] = field(default_factory=list)
    #: `ok` for a 2xx, once for each final URL; `duplicate` for a redirect to a page that is `ok` already, with that
    #: record's `status`; `http_error` for any other answer; `blocked` for a test for bots; `failed` for no answer.
    outcome: Outcome
    status: int | None = None
    #: A `code` and a `message`.
    error: PageError | None = None
    #: The shortest path from a seed. A streamed record has the shortest that was known at the time.
    depth: int = 0
    #: The page before this one on that path.
    parent_url: str | None = None
    #: As the server declared it.
    content_type: str | None = None
    title: str | None = None
    description: str | None = None
    #: A tag such as `pt-BR`, as the page or its server states it.
    language: str | None = None
    canonical_url: str | None = None
    #: A robots tag or `X-Robots-Tag` asks all crawlers not to index it.
    noindex: bool = False
    #: The page that has the same title and content. Among copies the original is the one whose `canonical` is its
    #: own, then the one without `noindex`, then the plainest URL. A later, better one changes earlier records.
    duplicate_of: str | None = None
    #: It answers 200, but has at most 1,200 characters of content and says that it does not exist.
    soft_404: bool = False
    #: Absolute HTTP(S) URLs without fragments, in page order, each once, in or out of scope.
    links: list[str] = field(default_factory=list)
    #: The objects of all JSON-LD blocks. Wrappers, raw line breaks, quotes written as entities, and trailing commas
    #: and semicolons are tolerated.
    json_ld: list[Any] = field(default_factory=list)
    #: The blocks that could not be read.
    json_ld_errors: int = 0
    open_graph: dict[str, list[str]] = field(default_factory=dict)
    #: The wanted values; with `each`, a list of them.
    fields: Any = None
    #: What went wrong with any: `field`, `code`, `message`, `selector`, and as `entry` the container's index.
    field_notes: list[dict[str, Any]] = field(default_factory=list)
    #: `http` or `browser`.
    engine: str = "http"
    #: `direct`, or the proxy's `host:port`.
    route: str = "direct"
    #: Whether a browser is `needed`, and the `reasons`.
    render: Render = field(default_factory=Render)
    #: Of the body, after decompression. None if only the headers were read.
    raw_sha256: str | None = None
    #: The fingerprint of its meaning. Equal fingerprints mean no change.
    semantic_sha256: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    fetched_at: str = field(default_factory=timestamp)
    took_ms: int = 0
    #: A `data:` URL of a PNG of the first 1280 by 800 pixels. The JSON has this key only if one was taken.
    screenshot: str | None = field(default=None, repr=False)
    #: With `include_text`: a blank line between paragraphs, a line for each item or row, a tab between cells.
    text: str | None = field(default=None, repr=False)
    #: With `include_markdown`: headings, lists, tables, code blocks with their language, and absolute links.
    markdown: str | None = field(default=None, repr=False)
    #: With `include_content`: the decoded source, if the body is text.
    content: str | None = field(default=None, repr=False)
    #: With `include_structured`: `microdata`, `rdfa`, `microformats`, and `errors` for any that could not be read.
    structured: dict[str, Any] | None = field(default=None, repr=False)
    #: With `include_headers`.
    headers: Headers | None = field(default=None, repr=False)

    @property
    def cause(self) -> str:
        """A short name for what went wrong: the error's code, or the HTTP status."""
        return self.error.code if self.error and self.outcome != "http_error" else f"http_{self.status}"

    def to_json(self, *extras: str) -> str:
        """The record, with those of `EXTRAS` that `extras` names."""
        record = vars(self).copy()
        if not self.screenshot:
            del record["screenshot"]
        for name in EXTRAS:
            if name not in extras:
                del record[name]
        return to_json(record)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            record = json.loads(text)
            record["redirects"] = [from_fields(Redirect, hop) for hop in record["redirects"]]
            record["error"] = record["error"] and from_fields(PageError, record["error"])
            record["render"] = from_fields(Render, record["render"])
            return from_fields(cls, record)
        except (ValueError, TypeError, KeyError, AttributeError):
            fix = "'syndscrapy resume CRAWL --retry-failed' fetches the page again"
            raise StoreError(f"a page's record is damaged (it starts {str(text)[:100]!a}); {fix}") from None


@dataclass(frozen=True)
class Decision:
    """Whether a change met the conditions on alerts, and the reason in words."""

    met: bool
    reason: str


@dataclass(frozen=True, kw_only=True)
class Change:
    """An entry of a crawl's change log."""

    #: Rises in the order of commits; 0 until it is stored.
    cursor: int = 0
    url: str
    change: ChangeClass
    observed_at: str = field(default_factory=timestamp)
    #: A unified diff of the content, one block a line.
    diff: str | None = None
    #: The `old` and `new` value of each field that changed.
    fields: dict[str, Any] = field(default_factory=dict)
    #: What the class alone does not tell, such as the cause of a failure.
    note: str | None = None
    #: Edits to the site's template, worded alike on all the pages that share them.
    template_edits: list[str] = field(default_factory=list)
    #: The page's title when the change was found. If it is gone, its last one.
    title: str | None = None
    #: That of its offer then.
    price: float | None = None
    currency: str | None = None
    #: Whether they were `met`, and the `reason`. None if the crawl had no conditions then.
    conditions: Decision | None = None
    #: It comes only of a selector that stopped matching, or matches again. A failure alert tells of that.
    selector_lost: bool = False

    @classmethod
    def from_json(cls, text: str, cursor: int) -> Self:
        entry = json.loads(text)
        decision = entry.get("conditions") and from_fields(Decision, entry["conditions"])
        return from_fields(cls, entry | {"cursor": cursor, "conditions": decision})


@dataclass(frozen=True, kw_only=True)
class ChangeGroup(Change):
    """One edit: the log entry of the page where it belongs, under the highest cursor of the entries folded into it."""

    #: `moved` is a rename: the old address redirects to a new page, or is gone while a new page has most of its text.
    change: ChangeClass | Literal["moved"]  # type: ignore[assignment]
    #: The other pages that show the edit, such as listings, feeds and copies.
    also: list[str] = field(default_factory=list)
    #: The address that a `moved` page had.
    moved_from: str | None = None


@dataclass(frozen=True)
class Skip:
    """The reason why a URL is not fetched: a name to count it by, and a sentence for the user."""

    reason: str
    detail: str


@dataclass(frozen=True)
class FieldStats:
    """One field's fill rate.

    Pages, or with `each` containers, that have a value and that have none; then the notes, by code.
    """

    filled: int = 0
    empty: int = 0
    missing: int = 0
    unconvertible: int = 0
    relocated: int = 0
    broken: int = 0
    #: Of an offer's fields: the page does not say.
    unknown: int = 0
    #: Of an offer's fields: several values could be meant.
    ambiguous: int = 0


@dataclass(frozen=True)
class Stats:
    """A crawl's counters."""

    #: `ok` and `duplicate` records.
    done: int = 0
    #: URLs still to fetch, also those that a dead process had in flight.
    queued: int = 0
    in_flight: int = 0
    #: All other records.
    failed: int = 0
    skipped: int = 0
    #: `out_of_scope`, `excluded`, `max_depth`, `url_too_long`, `robots_denied`, `egress_denied`, `already_reached`
    #: (through a redirect), `trap`, `action`, `nofollow`, `forgotten` or `cancelled`.
    skipped_by_reason: dict[str, int] = field(default_factory=dict)
    failed_by_cause: dict[str, int] = field(default_factory=dict)
    duplicates: int = 0
    repeated_links: int = 0
    retries: int = 0
    items: int = 0
    spider_errors: int = 0
    needs_browser: int = 0
    #: Pages that learning left unrendered.
    renders_spared: int = 0
    #: Pages that stayed blank in the browser.
    renders_blank: int = 0
    #: Pages that never showed `wait_for`.
    renders_unmatched: int = 0
    #: Pages with a "load more" button that was left alone.
    lists_unexpanded: int = 0
    #: Pages whose list `expand` may not have read whole.
    lists_cut_short: int = 0
    headers_only: int = 0
    #: Documents that were stored, but whose words could not be read.
    unreadable_documents: int = 0
    fields: dict[str, FieldStats] = field(default_factory=dict)
    #: Sitemaps and feeds that were asked for. They are no pages, and count nowhere else.
    sitemaps: int = 0
    sitemaps_queued: int = 0
    #: Pages that wait for a recheck or are having one.
    rechecks_queued: int = 0
    #: All rechecks so far, by their class.
    checks: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class ReceiverStatus:
    """One receiver of a crawl's alerts, without its secrets."""

    #: `webhook`, or such as `discord-1a2b3c4d`.
    name: str
    service: str
    #: Given only where it is known to be no secret.
    host: str | None
    #: Why the last try failed.
    error: str | None = None
    retry_at: str | None = None
    delivered_at: str | None = None


@dataclass(frozen=True)
class Status:
    """A crawl's state and counters, and the ways in which its results are incomplete."""

    crawl_id: str
    #: `active`, `paused`, `completed`, `cancelled`, or `failed` if no seed gave a page.
    state: State
    #: Whether a live process is working on the crawl now.
    running: bool
    spider: str
    #: The first ten; `seed_count` counts them all.
    seeds: list[str]
    seed_count: int
    created_at: str
    stats: Stats
    #: One sentence for each way in which the results fall short of the whole site.
    incomplete: list[str]
    #: The pages whose last check failed, or that have lost their selector.
    failing: int = 0
    receivers: list[ReceiverStatus] = field(default_factory=list)
    #: The option `title`, or else the title of the first seed's page.
    title: str | None = None
    tags: list[str] = field(default_factory=list)
    #: The fields of the first seed's page, such as its `price`, up to 200 characters each.
    fields: dict[str, Any] = field(default_factory=dict)
    last_check_at: str | None = None
    last_change_at: str | None = None
    #: None if no check is planned, as in a paused crawl.
    next_check_at: str | None = None
    #: Whether it has changes that nobody has marked as read.
    unread: bool = False
    #: Whether it monitors one page alone, as the crawls of `add` and `import` do. `list` shows it as `waiting` until
    #: its first check, and then as `watching`.
    is_watch: bool = False

    @classmethod
    def from_dict(cls, status: dict[str, Any]) -> Self:
        """From the JSON that this version gives."""
        stats = status["stats"]
        stats["fields"] = {name: FieldStats(**counts) for name, counts in stats["fields"].items()}
        status["receivers"] = [ReceiverStatus(**each) for each in status["receivers"]]
        status["stats"] = Stats(**stats)
        return cls(**status)


@dataclass(frozen=True, kw_only=True)
class CrawlChange(ChangeGroup):
    """A row of the changes of all crawls: a change, and the crawl that found it."""

    crawl_id: str
    crawl_title: str | None = None


@dataclass(frozen=True)
class Explanation:
    """The answer of `explain`: what became of a URL, and why."""

    url: str
    #: `fetched`, `queued`, `skipped` or `unseen`.
    verdict: Verdict
    #: The outcome and route, or the rule that stopped it; the last 100 links of the shortest path from a seed; its
    #: next check; and why its last five changes, among the log's last 5,000 entries, did or did not alert.
    reasons: list[str]


@dataclass(frozen=True)
class MappedUrl:
    """One URL that `map` found."""

    url: str
    last_modified: str | None = None


@dataclass(frozen=True)
class SiteMap:
    """The result of `map`: a site's URLs, and where they came from."""

    urls: list[MappedUrl]
    source: Literal["sitemap", "links"]
    incomplete: list[str]


@dataclass(frozen=True, kw_only=True)
class Recrawl:
    """The result of one round of rechecks."""

    crawl_id: str
    checked: int
    #: The checks, by their class.
    counts: dict[str, int]
    #: How many pages it found new, changed or gone.
    changes: int
    #: The commonest edits to the site's template, with the number of pages that each is on.
    template_edits: dict[str, int]
    next_check_at: str | None
    incomplete: list[str]
    #: Why it ended early, if it did.
    stop_reason: str | None


@dataclass(frozen=True)
class Difference:
    """The diff between two stored versions of a page."""

    url: str
    old_fetched_at: str
    new_fetched_at: str
    diff: str
