"""Refusing a request by its URL, before anything is spent on it."""

from collections.abc import Awaitable

from scrapy import Request

from syndscrapy.core.failures import EgressDeniedError
from syndscrapy.core.handlers import chosen_schemes, foreign_schemes
from syndscrapy.core.requests import PageRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.policy.urls import WEB, hostname_of, resolve


class EgressMiddleware(Component):
    """Refuses URLs at forbidden addresses. Those behind a name are checked by the handler, as it connects."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._chosen = chosen_schemes(services.crawler.settings)
        self._foreign = foreign_schemes(services.crawler.settings)
        if self._foreign:
            from syndscrapy.middlewares.foreign import AddressCheck

            self._look_up = AddressCheck(services)

    def process_request(self, request: Request) -> Awaitable[None] | None:
        if request.url.startswith(self._chosen):
            return None
        url = request.url if isinstance(request, PageRequest) else resolve(request.url)  # 0x7f.1 is an address
        if not url or not url.startswith(WEB):
            refusal: str | None = "only valid http and https URLs are fetched"
        else:
            refusal = self.services.egress.refusal(hostname_of(url))
        if refusal:
            self.services.count("egress/denied")
            raise EgressDeniedError(refusal)
        return self._look_up(request) if request.url.startswith(self._foreign) else None
