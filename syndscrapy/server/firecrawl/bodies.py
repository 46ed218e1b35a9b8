"""What Firecrawl's clients send, and the options of ours that it stands for."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from syndscrapy.errors import OptionError
from syndscrapy.search.base import MAX_LIMIT, MAX_QUERY
from syndscrapy.server.bodies import MAX_MAPPED, MAX_SEEDS, Url
from syndscrapy.server.firecrawl.paths import url_pattern
from syndscrapy.settings.selectors import check_selector

#: How far a `scroll` action goes, in pixels.
SCROLL_PIXELS = 800

_FORMATS = ("markdown", "html", "rawHtml", "links", "screenshot", "changeTracking")
_NEEDS_A_MODEL = ("json", "summary", "prompt", "schema", "question", "query", "highlights", "branding")
#: These change nothing here: nothing is cached or billed, and only the operator can turn certificate checks off.
_PASSED_OVER = (
    *("origin", "integration", "maxAge", "storeInCache", "fastMode", "blockAds", "removeBase64Images"),
    *("skipTlsVerification", "deduplicateSimilarURLs", "auditMetadata", "ignoreInvalidURLs"),
)

Texts = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=100)]
Milliseconds = Annotated[int, Field(ge=1, le=86_400_000)]


def unsupported(field: str, value: object = None) -> OptionError:
    what = "is" if value is None else f"{str(value)[:80]!r} is"
    reason = ", which has no language model" if (value or field) in _NEEDS_A_MODEL else ""
    return OptionError(field[:100], f"{what} not supported by this server{reason}")


class Body(BaseModel):
    """A JSON object of Firecrawl's. A field that is not known is refused by name, unless it asks for nothing."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)
    #: Fields, with the values of theirs that describe what happens anyway.
    harmless: ClassVar[dict[str, tuple[Any, ...]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias for field in cls.model_fields.values()}
        for name, value in given.items():
            if value and name not in known and name not in _PASSED_OVER and value not in cls.harmless.get(name, ()):
                raise unsupported(name, value if name in cls.harmless else None)
        return {name: value for name, value in given.items() if value is not None}


class Format(Body):
    """One part that a document is to have."""

    type: str
    modes: list[str] = []
    tag: str = Field(default="", max_length=1000)


class Location(Body):
    """The languages to ask a site for."""

    languages: Texts = []


class Action(Body):
    """One thing to do to a page in the browser."""

    type: str
    selector: str | None = None
    milliseconds: int | None = None
    text: str = ""
    key: str = ""
    direction: Literal["up", "down"] = "down"

    @model_validator(mode="before")
    @classmethod
    def _refuse_kind(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("type") not in ("wait", "click", "write", "press", "scroll"):
            raise unsupported("actions", given.get("type", ""))
        return given

    def step(self) -> dict[str, Any]:
        if self.type == "scroll" and self.selector:
            raise unsupported("actions", "scroll within a selector")
        steps: dict[str, dict[str, Any]] = {
            "wait": {"wait": self.selector or self.milliseconds or 0},
            "click": {"click": self.selector},
            "write": {"fill": ":focus", "text": self.text},
            "press": {"press": self.key},
            "scroll": {"scroll": SCROLL_PIXELS if self.direction == "down" else -SCROLL_PIXELS},
        }
        return steps[self.type]


class Reading(Body):
    """What a document holds of its page. A job keeps this, and makes its documents when they are asked for."""

    formats: list[Format] = Field(default=[Format(type="markdown")], max_length=20)
    only_main_content: bool = True
    include_tags: Texts = []
    exclude_tags: Texts = []

    @field_validator("formats", mode="before")
    @classmethod
    def _check_formats(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        formats = [each if isinstance(each, dict) else {"type": each} for each in given or ["markdown"]]
        for each in formats:
            if each.get("type") not in _FORMATS:
                raise unsupported("formats", each.get("type", ""))
            if isinstance(modes := each.get("modes"), list) and "json" in modes:
                raise unsupported("modes", "json")
        return formats

    @field_validator("include_tags", "exclude_tags")
    @classmethod
    def _check_selectors(cls, selectors: list[str]) -> list[str]:
        for selector in selectors:
            check_selector("css", selector)
        return selectors

    def format(self, kind: str) -> Format | None:
        return next((each for each in self.formats if each.type == kind), None)


class ScrapeOptions(Reading):
    """How each page is fetched and read."""

    harmless = {"proxy": ("basic", "auto"), "parsers": (["pdf"], [{"type": "pdf"}], [{"type": "pdf", "mode": "auto"}])}

    headers: dict[str, str] = {}
    timeout: Milliseconds | None = None
    wait_for: int = Field(default=0, ge=0, le=600_000)
    actions: list[Action] = []
    location: Location = Location()

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, value in self.headers.items():
            if name.lower() == "user-agent":
                options["user_agent"] = value
            else:
                options.setdefault("header", []).append(f"{name}: {value}")
        if self.timeout:
            options["timeout"] = self.timeout / 1000
        if self.location.languages:
            options["locale"] = self.location.languages[0]
        if self.wait_for:
            options |= {"render": "always", "wait_ms": self.wait_for}
        if self.actions:
            options |= {"render": "always", "steps": [action.step() for action in self.actions]}
        if self.format("screenshot"):
            options |= {"render": "always", "screenshot": True}
        return options


class Scrape(ScrapeOptions):
    """One page to fetch."""

    url: Url


class BatchScrape(ScrapeOptions):
    """Pages to fetch in the background."""

    urls: list[str] = Field(min_length=1, max_length=MAX_SEEDS)
    ignore_invalid_urls: bool = Field(True, alias="ignoreInvalidURLs")
    max_concurrency: int | None = Field(None, ge=1)

    def options(self) -> dict[str, Any]:
        most = {"concurrency": self.max_concurrency} if self.max_concurrency else {}
        return super().options() | most | {"seeds_only": True, "sitemap_discovery": False}


class Crawl(Body):
    """A site to crawl in the background."""

    url: Url
    include_paths: Texts = []
    exclude_paths: Texts = []
    regex_on_full_url: bool = Field(False, alias="regexOnFullURL")
    max_discovery_depth: int | None = Field(None, ge=0)
    limit: int | None = Field(None, ge=1)
    sitemap: Literal["include", "skip", "only"] = "include"
    crawl_entire_domain: bool = False
    allow_subdomains: bool = False
    ignore_query_parameters: bool = False
    ignore_robots_txt: bool = False
    delay: float | None = None
    max_concurrency: int | None = Field(None, ge=1)
    scrape_options: ScrapeOptions = ScrapeOptions()

    def _patterns(self, field: str, patterns: list[str]) -> list[str]:
        return patterns if self.regex_on_full_url else [url_pattern(field, pattern) for pattern in patterns]

    def options(self) -> dict[str, Any]:
        if self.sitemap == "only":
            raise unsupported("sitemap", "only")
        given = {
            "include": self._patterns("includePaths", self.include_paths) or None,
            "exclude": self._patterns("excludePaths", self.exclude_paths) or None,
            "max_depth": self.max_discovery_depth,
            "max_pages": self.limit,
            "drop_params": ["*"] if self.ignore_query_parameters else None,
            "ignore_robots": self.ignore_robots_txt or None,
            "delay": self.delay or None,
            "concurrency": self.max_concurrency,
            "scope": "subdomains" if self.allow_subdomains else "same-domain" if self.crawl_entire_domain else "prefix",
            "sitemap_discovery": self.sitemap == "include",
        }
        return self.scrape_options.options() | {name: value for name, value in given.items() if value is not None}


class Map(Body):
    """A site whose URLs are to be listed."""

    url: Url
    search: str = Field("", max_length=MAX_QUERY)
    sitemap: Literal["include", "skip", "only"] = "include"
    include_subdomains: bool = True
    ignore_query_parameters: bool = True
    limit: int = Field(5000, ge=1, le=MAX_MAPPED)
    timeout: Milliseconds | None = None
    location: Location = Location()


class Search(Body):
    """A web search, and how to fetch its hits, if at all."""

    harmless = {"sources": (["web"], [{"type": "web"}])}

    query: str = Field(min_length=1, max_length=MAX_QUERY)
    limit: int = Field(5, ge=1, le=MAX_LIMIT)
    timeout: Milliseconds | None = None
    scrape_options: ScrapeOptions | None = None
