"""Checking the links, images and scripts that a crawl did not fetch."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from syndscrapy.core.supplied import read_supplied
from syndscrapy.hosts.actions import action_skip
from syndscrapy.policy.actions import Control, action_of
from syndscrapy.policy.seeds import Seeds
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Page
from syndscrapy.reports.links.audit import LinkAudit
from syndscrapy.reports.links.results import LinkResult, link_result
from syndscrapy.runtime.operations.scrape import visit
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import REQUEST_OPTIONS
from syndscrapy.settings.sources import from_environment
from syndscrapy.store.base import Store
from syndscrapy.store.notes import LOGINS, NoteKind

BATCH = 10_000

#: Whatever the user's files held, which is only copied here.
_SUPPLIED = NoteKind[Any]("supplied")
#: No response has this type, so only headers are read.
_NO_BODIES = {"content_types": ["application/x-none"]}


def _for_strangers(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Liberties that were taken with the crawled site are not taken with others."""
    default, config = CrawlConfig(), CrawlConfig(**stored)
    liberties = {
        "ignore_robots": True,
        "insecure": True,
        "delay": config.delay < default.delay,
        "per_host_concurrency": config.per_host_concurrency > default.per_host_concurrency,
    }
    return {name: value for name, value in stored.items() if not liberties.get(name)}


async def check_external(
    store: Store, audit: LinkAudit, options: Mapping[str, Any], announce: Callable[[int], object] = int
) -> None:
    """`options` outrank the crawl's own. `announce` hears the size of each batch before it is fetched."""
    stored, environment = (await store.manifest()).options, from_environment()
    own = set(map(origin_of, await store.seeds()))
    own |= {origin.replace("http://", "https://", 1) for origin in own}
    excluded = [re.compile(pattern) for pattern in stored.get("exclude", ())]
    at_home = {**environment, **stored, **options}
    abroad = {**environment, **_for_strangers(stored), **options, "header": [], "cookies_file": None}
    supplied = [_SUPPLIED.note(*note) for note in (await _SUPPLIED.all(store)).items()]
    supplied += read_supplied(CrawlConfig(**at_home), stored.keys() - options.keys())
    plans = {
        False: (at_home, await LOGINS.all(store), supplied),
        True: (abroad, {}, [note for note in supplied if note.name == "proxies"]),
    }
    follows_actions, signed_in = stored.get("follow_actions"), CrawlConfig(**at_home).has_credentials
    for urls in audit.outside(BATCH):
        announce(len(urls))
        wanted: dict[bool, list[str]] = {False: [], True: []}
        for url in urls:
            if pattern := next((pattern for pattern in excluded if pattern.search(url)), None):
                audit.settle(url, LinkResult(detail=f"it matches --exclude {pattern.pattern}"))
            elif not follows_actions and (
                signs := action_of(Control(url), signed_in=signed_in and origin_of(url) in own)
            ):
                audit.settle(url, LinkResult(detail=action_skip(signs).detail))
            else:
                wanted[origin_of(url) not in own].append(url)
        for foreign, (given, logins, notes) in plans.items():
            kept = {name: value for name, value in given.items() if name in REQUEST_OPTIONS}
            async for url, result in visit(Seeds(wanted[foreign], logins), kept | _NO_BODIES, notes):
                audit.settle(
                    url, link_result(result, foreign=foreign) if isinstance(result, Page) else LinkResult(detail=result)
                )
