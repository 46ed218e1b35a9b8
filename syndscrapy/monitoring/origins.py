"""How far each origin's validators and sitemap dates can be believed. It is kept with the crawl."""

from typing import NamedTuple

from syndscrapy.change.trust import LastmodTrust, ValidatorTrust
from syndscrapy.core.services import Services
from syndscrapy.policy.urls import origin_of
from syndscrapy.store.base import Note

ORIGINS_IN_MEMORY = 5000


class Trust(NamedTuple):
    validators: ValidatorTrust = ValidatorTrust()
    dates: LastmodTrust = LastmodTrust()


class Origins:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._known: dict[str, Trust] = {}

    async def trust(self, url: str) -> Trust:
        if (origin := origin_of(url)) not in self._known:
            stored = await self._services.recall("trust", origin)
            if len(self._known) >= ORIGINS_IN_MEMORY:
                self._known.clear()
            self._known.setdefault(
                origin, Trust(ValidatorTrust(*stored[0]), LastmodTrust(*stored[1])) if stored else Trust()
            )
        return self._known[origin]

    def revise(self, url: str, trust: Trust) -> None:
        if self._known.get(origin := origin_of(url)) != trust:
            self._known[origin] = trust
            self._services.remember(Note("trust", origin, trust))
