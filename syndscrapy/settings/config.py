"""`CrawlConfig`: the one definition of every option."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from syndscrapy.errors import OptionError
from syndscrapy.records import EXTRAS
from syndscrapy.settings.login import LoginPairs
from syndscrapy.settings.schema import checked_each, checked_fields
from syndscrapy.settings.steps import checked_steps
from syndscrapy.settings.values import (
    Conditions,
    Cron,
    FilePath,
    HeaderLines,
    Interval,
    Line,
    Lines,
    Locale,
    MediaTypes,
    Networks,
    Patterns,
    Proxies,
    Receivers,
    Selector,
    Selectors,
    Size,
    Tags,
    Text,
    TimeOfDay,
    Title,
    WebAddress,
    Words,
    Zone,
)
from syndscrapy.version import __version__

PAGES_AND_DOCUMENTS = (
    "text/*",
    "application/*xml",
    "application/*json",
    "application/pdf",
    "application/rtf",
    "application/epub+zip",
    "application/msword",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.*",
    "application/vnd.oasis.opendocument.*",
)


def _option(default: Any, group: str, metavar: str, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"group": group, "metavar": metavar}, **limits)


class CrawlConfig(BaseModel):
    """All the options of a crawl.

    Each field is also a flag, a spider argument, a Scrapy setting and an environment variable.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    scope: Literal["same-domain", "subdomains", "prefix", "regex", "all"] = _option(
        "same-domain",
        "Scope",
        "",
        "Which links to follow: those on a seed's host, on its subdomains too, under its path, "
        "those that --include matches, or all.",
    )
    seeds_only: bool = _option(False, "Scope", "", "Fetch the seeds alone, and keep no note of their links.")
    include: Patterns = _option((), "Scope", "REGEX", "Follow only URLs in which one of these is found.")
    exclude: Patterns = _option((), "Scope", "REGEX", "Follow no URL in which one of these is found.")
    keywords: Words = _option(
        (), "Scope", "WORDS", "Follow only URLs whose path has one of these words; 'auto' takes the seeds' own."
    )
    max_depth: int | None = _option(
        None, "Scope", "N", "Most links between a seed and a page, by the shortest path.", ge=0, le=10**9
    )
    max_pages: int | None = _option(None, "Scope", "N", "Exact number of pages to stop at.", ge=1, le=10**12)
    content_types: MediaTypes = _option(
        PAGES_AND_DOCUMENTS,
        "Scope",
        "TYPES",
        "Media types to download, with * as a wildcard; pages and documents unless given. "
        "Of other files only the headers are read.",
    )
    follow_traps: bool = _option(False, "Scope", "", "Follow URL patterns that have stopped yielding new content.")
    follow_actions: bool = _option(
        False, "Scope", "", "Follow links that act: sign out, delete, revert, subscribe, add to basket."
    )
    obey_nofollow: bool = _option(False, "Scope", "", "Skip links marked nofollow, which are otherwise only evidence.")
    drop_params: Words = _option(
        (), "Scope", "NAMES", "Query parameters that make no new page, and are taken out of links; * is a wildcard."
    )
    forgotten: Patterns = _option((), "Scope", "REGEX", "Like --exclude. The 'forget' command adds to it.")
    merge_trailing_slash: bool = _option(False, "Scope", "", "Treat /a and /a/ as one page.")
    sitemap_discovery: bool = _option(True, "Scope", "", "Also fetch the pages that sitemaps and feeds list.")

    ignore_robots: bool = _option(False, "Politeness", "", "Do not obey robots.txt.")
    delay: float = _option(0.25, "Politeness", "SECONDS", "Least gap between request starts on a host.", ge=0, le=3600)
    per_host_concurrency: int = _option(2, "Politeness", "N", "Most requests at once to one host.", ge=1, le=1000)
    concurrency: int = _option(32, "Politeness", "N", "Most requests at once from this process.", ge=1, le=10_000)

    timeout: float = _option(30, "Requests", "SECONDS", "Time allowed for a whole response.", gt=0, le=86_400)
    retries: int = _option(
        2, "Requests", "N", "Further tries after a timeout, a connection error, 408, 429 or 5xx.", ge=0, le=100
    )
    max_body_bytes: Size = _option(
        10 * 2**20, "Requests", "SIZE", "Largest body after decompression, in bytes or as 20MiB.", ge=1, le=2**29
    )
    user_agent: Line = _option(
        f"syndscrapy/{__version__}", "Requests", "TEXT", "Its first word is also the name looked up in robots.txt."
    )
    header: HeaderLines = _option(
        (), "Requests", "'NAME: VALUE'", "A request header, sent only to the seeds' hosts.", repr=False
    )
    header_profile: Literal["chrome", "firefox", "safari"] | None = _option(
        None, "Requests", "chrome|firefox|safari", "Send this browser's request headers, and a referer."
    )
    locale: Locale | None = _option(None, "Requests", "TAG", "The language to ask for, such as de or pt-BR.")
    cookies_file: FilePath | None = _option(
        None, "Requests", "FILE", "Cookies to start with, in Netscape format or as a browser's JSON export."
    )
    site_cookies: bool = _option(True, "Requests", "", "Send back the cookies that a site sets.")

    login_url: WebAddress | None = _option(None, "Sign-in", "URL", "The page with the form to sign in by.")
    login: LoginPairs = _option(
        (),
        "Sign-in",
        "NAME=VALUE",
        "A field of that form. A VALUE of env:VAR is read from there, and never stored.",
        repr=False,
    )

    allow_private_networks: bool = _option(False, "Network", "", "Allow loopback and all other non-global addresses.")
    allow_network: Networks = _option((), "Network", "CIDR", "Allow these non-global addresses.")
    only_network: Networks = _option((), "Network", "CIDR", "Refuse every address outside these. Allows nothing.")
    insecure: bool = _option(False, "Network", "", "Do not verify TLS certificates.")
    proxy: Proxies = _option(
        (), "Network", "URL", "An http, https, socks5 or socks5h proxy, with any user:password@.", repr=False
    )
    proxy_file: FilePath | None = _option(None, "Network", "FILE", "More proxies, one a line.")
    proxy_mode: Literal["direct", "required", "auto"] = _option(
        "auto", "Network", "", "Use proxies never, always, or for origins where a direct request has failed."
    )
    proxy_rotation: Literal["per-origin", "per-request", "on-ban"] = _option(
        "per-origin", "Network", "", "Take the next proxy for each origin, for each request, or after 401, 403 or 429."
    )

    render: Literal["never", "auto", "always"] = _option(
        "never", "Browser", "", "Which pages to run in a browser: none, those that need it, or all."
    )
    browser_enabled: bool = _option(False, "Browser", "", "The same as --render auto.")
    wait_for: Selector | None = _option(
        None, "Browser", "CSS", "Wait for this in the browser. A page that lacks it needs rendering."
    )
    wait_ms: int = _option(0, "Browser", "N", "Milliseconds more to wait once a page has settled.", ge=0, le=600_000)
    steps: Annotated[str | Sequence[Mapping[str, Any]] | None, BeforeValidator(checked_steps)] = _option(
        None,
        "Browser",
        "JSON",
        'What to do on each page before it is read: [{"click": "#more"}], or fill, select, press, scroll and wait.',
        repr=False,
    )
    expand: bool = _option(False, "Browser", "", "Press 'load more' and scroll, until each list stops growing.")
    expand_limit: int = _option(100, "Browser", "N", "Most presses and scrolls of --expand on a page.", ge=1, le=10_000)
    screenshot: bool = _option(
        False, "Browser", "", "Add a picture to each rendered page's record. Alone, it implies --render always."
    )
    browser_media: bool = _option(False, "Browser", "", "Load images, media and fonts, as --screenshot does.")
    browser_tabs: int = _option(4, "Browser", "N", "Most pages of a crawl in the browser at once.", ge=1, le=100)
    browser_path: FilePath | None = _option(
        None, "Browser", "PROGRAM", "Chromium or Chrome. Unless given, the one on PATH, or else Playwright's."
    )
    browser_no_sandbox: bool = _option(False, "Browser", "", "Run the browser without its sandbox, as root must.")

    fields: Annotated[str | Mapping[str, Any] | None, BeforeValidator(checked_fields)] = _option(
        None, "Records", "FIELDS", "Values to read: 'title=h1;price=.price:money', JSON, or a JSON or YAML file."
    )
    each: Annotated[Text, AfterValidator(checked_each)] | None = _option(
        None, "Records", "SELECTOR", "Read the fields from each of these containers, into a list."
    )
    offers: bool = _option(False, "Records", "", "Add the fields price, currency and in_stock, with no selector.")
    include_text: bool = _option(False, "Records", "", "Add the main content to each record, as 'text'.")
    include_markdown: bool = _option(False, "Records", "", "Add the main content to each record, as 'markdown'.")
    include_structured: bool = _option(False, "Records", "", "Add microdata, RDFa and microformats, as 'structured'.")
    include_content: bool = _option(False, "Records", "", "Add the decoded source to each record, as 'content'.")
    include_headers: bool = _option(False, "Records", "", "Add the response headers to each record, as 'headers'.")
    store_bodies: bool = _option(True, "Records", "", "Keep one compressed copy of each distinct body.")

    watch_selector: Selectors = _option(
        (), "Changes", "CSS", "Only what these match counts as a page's content. JSONPath works too."
    )
    ignore_selector: Selectors = _option(
        (), "Changes", "CSS", "What these match never counts as a change. JSONPath works too."
    )
    ignore_text: Patterns = _option((), "Changes", "REGEX", "Text that these match never counts as a change.")
    title: Title | None = _option(None, "Changes", "TEXT", "A name for people. By default, the first page's title.")
    tags: Tags = _option((), "Changes", "WORD", "Labels to sort and filter by.")
    every: Interval | None = _option(None, "Changes", "TIME", "Check at this fixed interval, such as 15m or 1d.")
    schedule: Cron | None = _option(None, "Changes", "CRON", "Check at these times, such as '0 9 * * mon-fri'.")
    timezone: Zone = _option("UTC", "Changes", "ZONE", "The time zone of --schedule, such as Europe/London.")
    ignore_order: bool = _option(False, "Changes", "", "The same items in another order are no change.")
    recrawl_interval: Interval = _option(
        86_400, "Changes", "TIME", "Time until a page's first recheck, in seconds or as 15m, 12h or 30d."
    )
    min_recrawl_interval: Interval = _option(900, "Changes", "TIME", "Least time between checks of a page.")
    max_recrawl_interval: Interval = _option(30 * 86_400, "Changes", "TIME", "Most time between checks of a page.")
    budget: int | None = _option(
        None,
        "Changes",
        "REQUESTS_PER_DAY",
        "Most requests that scheduled checks make in any 24 hours.",
        ge=1,
        le=10**10,
    )
    keep_versions: int | None = _option(
        None, "Changes", "N", "Keep only this many earlier versions of each page, as 'prune' does.", ge=0, le=10**9
    )
    monitor: bool = _option(True, "Changes", "", "Let servers and workers recheck the completed crawl.")
    webhook: WebAddress | None = _option(
        None, "Changes", "URL", "Post changes here, signed with SYNDSCRAPY_WEBHOOK_SECRET.", repr=False
    )

    when: Conditions = _option(
        (),
        "Alerts",
        "CONDITION",
        "Alert only if this holds: 'price < 50', 'price drops 10%', 'in_stock = true', 'added contains recall'.",
    )
    notify: Receivers = _option((), "Alerts", "APPRISE_URL", "Tell this chat, mail or push service.", repr=False)
    digest: TimeOfDay | None = _option(
        None, "Alerts", "HH:MM", "Notify of changes in one message a day, at this time, and not one by one."
    )
    alert_after: int = _option(
        2, "Alerts", "N", "Failed checks in a row that make a failure alert; 0 for no such alerts.", ge=0, le=10_000
    )
    webhook_failures: bool = _option(False, "Alerts", "", "Also post failure and recovery alerts to the webhook.")
    allow_notify: Lines = _option(
        (),
        "Alerts",
        "SERVICE_OR_URL",
        "On a server, a receiver that callers may use: an Apprise URL, or a whole service such as discord.",
        repr=False,
    )

    @field_validator("schedule")
    @classmethod
    def _check_timing(cls, schedule: str | None, info: ValidationInfo) -> str | None:
        if schedule and info.data.get("every"):
            raise ValueError("cannot be combined with a fixed interval ('every'); give one of them")
        return schedule

    @field_validator("max_recrawl_interval")
    @classmethod
    def _check_bounds(cls, longest: float, info: ValidationInfo) -> float:
        shortest = info.data.get("min_recrawl_interval", 0)
        if longest < shortest != cls.model_fields["min_recrawl_interval"].default:  # the default gives way
            raise ValueError("must not be less than min_recrawl_interval")
        return longest

    if not TYPE_CHECKING:  # type checkers keep the keywords that they derive from the fields

        def __init__(self, /, **options):
            for name in options:
                check_name(name)
            try:
                super().__init__(**options)
            except ValidationError as error:
                first = error.errors()[0]
                problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
                raise OptionError(str(first["loc"][0]), problem) from None
            if (self.steps or self.expand) and self.rendering == "never":
                raise OptionError("steps" if self.steps else "expand", "needs a browser, which --render never forbids")

    def given(self) -> dict[str, Any]:
        """The options that were set, as JSON values. A crawl stores these and no defaults."""
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def rendering(self) -> str:
        """`render`, or what the other options imply if that was not given."""
        if "render" in self.model_fields_set:
            return self.render
        if self.browser_enabled or self.expand:
            return "auto"
        return "always" if self.screenshot or self.steps else "never"

    @property
    def has_credentials(self) -> bool:
        """Whether the options sign the crawl in."""
        names = (line.partition(":")[0].strip().lower() for line in self.header)
        has_header = any(name == "cookie" or "auth" in name or "token" in name for name in names)
        return bool(self.cookies_file or self.login_url) or has_header

    def extras(self) -> tuple[str, ...]:
        """The optional parts of a page record that are asked for."""
        return tuple(name for name in EXTRAS if getattr(self, f"include_{name}"))

    @property
    def keeps_bodies(self) -> bool:
        return self.store_bodies or bool(set(self.extras()) - {"headers"})


def nearest_name(name: str, others: Iterable[str] = (), *, cutoff: float = 0.6) -> str | None:
    """The option, or the one of `others`, that `name` most likely misspells."""
    return next(iter(get_close_matches(name, [*CrawlConfig.model_fields, *others], 1, cutoff)), None)


def check_name(name: str, others: Iterable[str] = ()) -> None:
    if name not in CrawlConfig.model_fields:
        near = nearest_name(name, others)
        raise OptionError(name, "no such option" + (f"; did you mean {near}?" if near else ""))
