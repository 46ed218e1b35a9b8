"""What callers send, over REST and MCP alike, and its limits. The options are `CrawlConfig`'s own fields."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.urls import MAX_URL_LENGTH
from syndscrapy.records import Change, Outcome
from syndscrapy.reports.exports.formats import CHUNK_SIZE, Format
from syndscrapy.reports.exports.selection import PageFilter
from syndscrapy.reports.paging import read_change_batch, read_group_batch
from syndscrapy.runtime.operations.all_changes import ChangeSearch
from syndscrapy.sandbox.patterns import linear_pattern, program_size, unrolled_length
from syndscrapy.search.base import DEFAULT_LIMIT, MAX_LIMIT, MAX_QUERY
from syndscrapy.settings.config import CrawlConfig, check_name
from syndscrapy.settings.groups import INCLUDE_OPTIONS, MAP_OPTIONS, SCRAPE_OPTIONS
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Store

MAX_BODY_BYTES = 4 * 2**20
MAX_SEEDS = 10_000
MAX_OPTION_CHARACTERS = 65_536
MAX_PATTERNS, MAX_PATTERN_LENGTH = 100, 1000
#: For one option's patterns together: these bound the time to match, and the time to compile.
MAX_UNROLLED, MAX_PROGRAMS = 3000, 300_000
#: The options, and the other fields of a request, that hold regular expressions.
PATTERN_FIELDS = frozenset({"include", "exclude", "forgotten", "ignore_text", "match"})
MAX_PAGE_SIZE = 1000
MAX_MAPPED = 100_000
MAX_CURSOR = 2**53

Url = Annotated[str, Field(min_length=1, max_length=MAX_URL_LENGTH)]
Cursor = Annotated[int, Field(ge=0, le=MAX_CURSOR)]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE, description="The most entries to return.")]


def _check_patterns(option: str, patterns: list[Any]) -> None:
    if len(patterns) > MAX_PATTERNS:
        raise OptionError(option, f"takes at most {MAX_PATTERNS} patterns")
    length = program = 0
    for pattern in filter(lambda each: isinstance(each, str), patterns):
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise OptionError(option, f"a pattern has at most {MAX_PATTERN_LENGTH:,} characters")
        if (length := length + unrolled_length(pattern)) > MAX_UNROLLED:
            rule = f"at most {MAX_UNROLLED:,} characters in all, where x{{n}} counts as n"
            raise OptionError(option, f"its patterns have {rule}")
        try:
            program += program_size(linear_pattern(pattern))
        except ValueError as error:
            rule = "a server takes RE2 syntax, which has no look-around or back-references"
            raise OptionError(option, f"{pattern[:80]!r} cannot be used ({str(error)[:100]}); {rule}") from None
        if program > MAX_PROGRAMS:
            raise OptionError(option, r"its patterns are too large together; use \w+ for \w{1,50}, or [a-z] for \w")


def check_limits(given: Mapping[str, Any], options: Iterable[str]) -> None:
    """Bound the size of a request, and the cost of the patterns among its `options`."""
    if sum(len(str(value)) for name, value in given.items() if name != "urls") > MAX_OPTION_CHARACTERS:
        raise UsageError(f"the options of a request have at most {MAX_OPTION_CHARACTERS:,} characters in all")
    for option in PATTERN_FIELDS.intersection(options):
        _check_patterns(option, value if isinstance(value := given.get(option), list) else [value])


class Asked(BaseModel):
    """A request's body or query: unknown fields are refused, and sizes and patterns are bounded."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_size(cls, given: Any) -> Any:
        """Before the options' own checks, whose cost grows with their size."""
        if isinstance(given, dict):
            check_limits(given, cls.model_fields.keys())
        return given

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if fields := getattr(self, "fields", None):
            _check_patterns("fields", [spec.pattern for spec in schema_of(fields).fields if spec.pattern])
        return self

    def options(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(CrawlConfig.model_fields), exclude_unset=True)


def _with_options(names: Iterable[str]) -> type[Asked]:
    fields: dict[str, Any] = {}
    for name in names:
        field = copy(CrawlConfig.model_fields[name])
        field.json_schema_extra = None
        fields[name] = field.annotation, field
    return create_model("Options", __base__=Asked, **fields)


if TYPE_CHECKING:
    _Crawling = Asked
    _Scraping = Asked
    _Mapping = Asked
    _Including = Asked
else:
    _Crawling = _with_options(CrawlConfig.model_fields)
    _Scraping = _with_options(SCRAPE_OPTIONS)
    _Mapping = _with_options(MAP_OPTIONS)
    _Including = _with_options(INCLUDE_OPTIONS)


class CrawlRequest(_Crawling):
    """What to crawl, and the crawl's options."""

    urls: list[Url] = Field([], max_length=MAX_SEEDS, description="Where to start. An adapter may bring its own.")
    crawl_id: str | None = Field(None, description="Name the crawl. If it exists with the same seeds, it is resumed.")
    spider: str | None = Field(None, max_length=200, description="The name of an installed site adapter.")


class WatchRequest(_Crawling):
    """One page to watch, and the watch's options."""

    url: Url = Field(description="The page to watch.")
    crawl_id: str | None = Field(None, description="Name the watch. By default, its page and options do.")


class EditRequest(_Crawling):
    """The options to change."""

    unset: list[str] = Field([], max_length=200, description="Options that get their defaults again, as null does.")

    @model_validator(mode="before")
    @classmethod
    def _gather_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(unset := given.get("unset", []), list):
            return given
        nulls = [name for name, value in given.items() if value is None]
        return {name: value for name, value in given.items() if name not in nulls} | {"unset": [*unset, *nulls]}

    def revisions(self) -> dict[str, Any]:
        for name in self.unset:
            check_name(name)
        return dict.fromkeys(self.unset) | self.options()


class AllChangesQuery(Asked):
    """Which changes of all crawls to give."""

    limit: PageSize = 100
    cursor: str | None = Field(None, max_length=200, description="The next_cursor of the answer before.")
    order: Literal["oldest", "newest"] = Field("oldest", description="Which come first.")
    tag: str | None = Field(None, max_length=100, description="Only those of crawls with this tag.")
    all: bool = Field(False, description="Add failed checks, and changes to the markup alone.")
    grouped: bool = Field(False, description="One row for each edit, with the other pages that show it.")

    def search(self) -> ChangeSearch:
        chosen = self.model_dump(include={"limit", "cursor", "tag", "grouped"})
        return ChangeSearch(**chosen, everything=self.all, newest_first=self.order == "newest")


class ResumeRequest(_Crawling):
    """The options to change as a crawl resumes."""

    retry_failed: bool = Field(False, description="Fetch failed pages again.")


class RecrawlRequest(_Crawling):
    """Which pages to check again, and the options to change."""

    force: bool = Field(False, description="Check every page, due or not.")
    limit: int | None = Field(None, ge=1, le=10**9, description="Check at most this many pages.")


class ScrapeRequest(_Scraping):
    """One page to fetch, and how."""

    url: Url = Field(description="The page to fetch.")


class MapRequest(_Mapping):
    """A site whose URLs are to be listed."""

    url: Url = Field(description="Any page of the site.")
    limit: int = Field(5000, ge=1, le=MAX_MAPPED, description="Stop at this many URLs.")


class SearchRequest(_Scraping):
    """A web search, and how to fetch its hits."""

    query: str = Field(min_length=1, max_length=MAX_QUERY, description="What to search the web for.")
    provider: Literal["searxng", "brave", "serper", "tavily"] | None = Field(
        None, description="By default, the one that the operator has set up."
    )
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT, description="The most hits to return.")
    scrape: bool = Field(False, description="Fetch each hit too.")


class _Choosing(_Including):
    distinct: bool = Field(False, description="Leave out copies of other pages, and soft 404s.")
    match: str | None = Field(None, description="Only pages in whose URL this regular expression is found.")

    def only(self) -> PageFilter:
        return PageFilter(self.distinct, self.match)


class ResultsQuery(_Choosing):
    """Which page records to give, and with which extras."""

    limit: PageSize = 100
    cursor: Cursor = Field(0, description="The next_cursor of the answer before.")
    offset: Cursor = Field(0, description="Records to skip.")
    outcome: list[Outcome] = Field([], max_length=10, description="Only records with one of these outcomes.")
    q: str = Field("", max_length=1000, description="Only records with this text in their URL or title.")


class ChangesQuery(Asked):
    """Which entries of the change log to give."""

    limit: PageSize = 100
    since: Cursor = Field(0, description="Only changes after the one with this cursor.")
    cursor: Cursor = Field(0, description="Where to go on, as the last answer gave it. Keep the same since.")
    all: bool = Field(False, description="Add failed checks, and changes to the markup alone.")
    grouped: bool = Field(False, description="One row for each edit, with the other pages that show it in `also`.")

    async def read(self, store: Store) -> tuple[list[Change], bool]:
        """The rows that it asks for, and whether more follow."""
        if self.grouped:
            return await read_group_batch(store, self.limit, self.since, self.cursor, everything=self.all)
        return await read_change_batch(store, self.limit, max(self.since, self.cursor), everything=self.all)


class ExportQuery(_Choosing):
    """The format and content of an export."""

    format: Format = "jsonl"
    items: bool = Field(False, description="The adapter's items, instead of page records.")
    since: str | None = Field(None, max_length=100, description="Only what is new, changed or gone after this cursor.")
    chunk_size: int = Field(CHUNK_SIZE, description="The most characters of a chunk.")
