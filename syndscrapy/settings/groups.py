"""Sets of options that go together."""

from collections.abc import Mapping
from typing import Any

from syndscrapy.settings.config import CrawlConfig

ALL_OPTIONS = tuple(CrawlConfig.model_fields)


def about(option: str) -> Mapping[str, Any]:
    """Its `group`, and the `metavar` that stands for its value."""
    extra = CrawlConfig.model_fields[option].json_schema_extra
    assert isinstance(extra, dict)
    return extra


def in_groups(*groups: str) -> tuple[str, ...]:
    return tuple(name for name in ALL_OPTIONS if about(name)["group"] in groups)


def all_but(*options: str) -> tuple[str, ...]:
    return tuple(name for name in ALL_OPTIONS if name not in options)


#: The options that choose among links, and so mean nothing to a scrape.
LINK_OPTIONS = (
    *in_groups("Alerts"),
    *("scope", "include", "exclude", "keywords", "max_depth", "max_pages", "merge_trailing_slash"),
    *("seeds_only", "keep_versions", "title", "tags", "every", "schedule", "timezone"),
    *("follow_actions", "obey_nofollow", "drop_params", "forgotten"),
    *("sitemap_discovery", "recrawl_interval", "min_recrawl_interval", "max_recrawl_interval"),
    *("budget", "monitor", "webhook"),
)
#: The options that decide when a page is due.
SCHEDULE_OPTIONS = (
    "recrawl_interval",
    "min_recrawl_interval",
    "max_recrawl_interval",
    "budget",
    "every",
    "schedule",
    "timezone",
)

#: How a request is made, as against which URLs are fetched and what is read from them.
REQUEST_OPTIONS = in_groups("Politeness", "Requests", "Network")

#: The optional parts of a record.
INCLUDE_OPTIONS = tuple(name for name in ALL_OPTIONS if name.startswith("include_"))

SCRAPE_OPTIONS = all_but(*LINK_OPTIONS, "store_bodies")
MAP_OPTIONS = all_but(*in_groups("Records", "Alerts", "Changes"))


def for_scrape(options: Mapping[str, Any]) -> dict[str, Any]:
    """A scrape follows no link and keeps no body, whatever `options` say."""
    return {name: value for name, value in options.items() if name not in LINK_OPTIONS} | {"store_bodies": False}
