"""Fetching a changed page again, to tell an edit from a block that differs on every visit."""

import copy
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.change.compare import Comparison
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.parts.sightings import Sighting, Spot, with_sightings
from syndscrapy.change.parts.volatile import find_spots, is_same_at, without_spots
from syndscrapy.change.trade import is_bare_trade
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.requests import RENDERED, ProbeRequest, has_own_route
from syndscrapy.core.services import Services
from syndscrapy.hosts.state import Hosts
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.probes import probe
from syndscrapy.monitoring.samples import Samples
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Page
from syndscrapy.store.notes import VOLATILE, NoteKind

#: Two random picks may be the same by chance, so a change in a part that has varied before gets this many fetches.
MOST_FETCHES = 4
#: A page with a new `Last-Modified` that is at least this old is a file, and not made afresh for each visit.
_SETTLED_SECONDS = 60
_SPOTS_OF_AN_ORIGIN = 200
_NOT_REPEATED = (b"If-None-Match", b"If-Modified-Since", b"Cookie", b"Proxy-Authorization")

#: By origin: the spots that were lately seen on any of its pages.
_SUSPECTS = NoteKind[list[Spot]]("volatile_suspects", lambda stored: [Spot(*spot) for spot in stored])


class Finding(NamedTuple):
    """The comparison of two versions without their volatile parts."""

    comparison: Comparison
    #: False if a difference is neither confirmed nor known as noise. The next check must then see it again.
    is_settled: bool = True


def _without(meaning: Meaning, spots: Iterable[Spot]) -> Meaning:
    narrowed = copy.copy(meaning)
    narrowed.blocks = without_spots(meaning.blocks, spots)
    return narrowed


def _is_a_new_file(page: Page, attempt: Attempt) -> bool:
    old = attempt.lease.resource
    if not (old and old.last_modified and page.last_modified) or page.last_modified == old.last_modified:
        return False
    try:
        modified = parsedate_to_datetime(page.last_modified).timestamp()
    except (ValueError, OverflowError):
        return False
    return modified < time.time() - _SETTLED_SECONDS


def _is_doubtful(comparison: Comparison) -> bool:
    """A new price or stock alone is news, whatever a second fetch would say."""
    edited = [line[1:] for line in comparison.diff.split("\n")[2:] if line.startswith(("+", "-"))]
    return not all(map(is_bare_trade, edited))


class Confirmer:
    """Compares a page with its stored version, and makes sure of a doubtful change with a second fetch."""

    def __init__(self, services: Services, meanings: Meanings, samples: Samples) -> None:
        self._services = services
        self._meanings = meanings
        self._samples = samples
        self._suspects = NoteCache(services, _SUSPECTS)

    async def compare(self, attempt: Attempt, page: Page, old: Meaning, new: Meaning) -> Finding:
        async def without(spots: list[Spot]) -> Comparison:
            return await self._samples.compare(page.url, _without(old, spots), _without(new, spots))

        comparison = await self._samples.compare(page.url, old, new)
        # Whoever names the content, by a selector or in an adapter, wants to hear of all of it.
        if not (comparison.semantic and any(block.tag for block in new.blocks)):
            return Finding(comparison)
        sightings, now = await self._services.recall(VOLATILE, page.url) or [], time.time()
        if learned := [sighting.spot for sighting in sightings if sighting.is_learned(now)]:
            comparison = await without(learned)
        if not (comparison.semantic and _is_doubtful(comparison)) or _is_a_new_file(page, attempt):
            return Finding(comparison)

        suspects = [*await self._suspects.get(origin_of(page.url), []), *(sighting.spot for sighting in sightings)]
        seen: dict[Spot, bool] = {}
        for _ in range(MOST_FETCHES):
            if (response := await self._fetch_again(attempt)) is None:
                break
            if spots := self._spots(attempt, page, old, new, response):
                seen = spots | seen
                if not (rest := await without([*learned, *seen])).semantic:
                    sightings = await self._note(page, sightings, seen)
                    unsure = {sighting.spot.address for sighting in sightings if not sighting.is_learned(now)}
                    return Finding(rest, unsure.isdisjoint(spot.address for spot in seen))
            if not suspects or (await without([*suspects, *seen])).semantic:
                break
        if seen:
            await self._note(page, sightings, seen)
            # What went back may be an edit that a cache does not have yet, and no later check would show it.
            noise = [spot for spot, went_back in seen.items() if not (went_back and spot.has_own_trade)]
            comparison = await without([*learned, *noise])
        return Finding(comparison)

    def _spots(self, attempt: Attempt, page: Page, old: Meaning, new: Meaning, response: Response) -> dict[Spot, bool]:
        """Where the answer differs from the first, and for each spot whether it says what the stored version does."""
        if attempt.response and response.body == attempt.response.body:
            return {}
        again = self._meanings.of(page, response)
        if again.fingerprint == new.fingerprint:
            return {}
        return {spot: is_same_at(spot, old.blocks, again.blocks) for spot in find_spots(new.blocks, again.blocks)}

    async def _note(self, page: Page, earlier: list[Sighting], seen: dict[Spot, bool]) -> list[Sighting]:
        by_address = {spot.address: (spot, went_back) for spot, went_back in seen.items()}
        sightings = with_sightings(earlier, by_address.values(), time.time())
        self._services.remember(VOLATILE.note(page.url, sightings))
        suspects = await self._suspects.get(origin := origin_of(page.url), [])
        if fresh := [spot for spot in seen if spot not in suspects]:
            self._suspects.put(origin, [*suspects, *fresh][-_SPOTS_OF_AN_ORIGIN:])
        return sightings

    async def _fetch_again(self, attempt: Attempt) -> Response | None:
        """None unless the answer is of the same kind as the first."""
        first, asked = attempt.response, attempt.request
        assert first and asked
        is_rendered = RENDERED in first.flags
        headers = {name: value for name, value in asked.headers.items() if name not in _NOT_REPEATED}
        request = ProbeRequest.to(first.url, callback=None if is_rendered else NO_CALLBACK, headers=headers)
        request.headers[b"Cache-Control"] = b"no-cache"
        if has_own_route(asked):
            request.meta["proxy"] = asked.meta["proxy"]
        request.meta["dont_merge_cookies"] = await self._has_only_the_sites_cookies(attempt)
        response = await probe(self._services, request)
        is_alike = response and response.status == first.status and (RENDERED in response.flags) == is_rendered
        return response if is_alike else None

    async def _has_only_the_sites_cookies(self, attempt: Attempt) -> bool:
        """If so, the page is asked for as by a new visitor, which shows up the blocks that follow a visitor around."""
        request, spider = attempt.request, self._services.crawler.spider
        is_adapter = not type(spider).__module__.startswith("syndscrapy.")  # it may have signed in
        config = self._services.config
        if not request or b"Cookie" not in request.headers or is_adapter or config.has_credentials or config.steps:
            return False
        return not any(cookie.supplied for cookie in await Hosts.of(self._services).jars.get(request))
