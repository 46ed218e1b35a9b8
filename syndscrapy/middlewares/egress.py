"""Refusing a request by its URL, before anything is spent on it."""

from collections.abc import Awaitable

from scrapy import Request

from syndscrapy.policy.urls import WEB, hostname_of, resolve
from syndscrapy.scheduling.context import Component, Context
from syndscrapy.scheduling.failures import EgressDeniedError
from syndscrapy.scheduling.handlers import chosen_schemes, foreign_schemes
from syndscrapy.scheduling.requests import PageRequest


class EgressMiddleware(Component):
    """The addresses behind a name are checked by the guarded download handler, as it connects to them."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chosen = chosen_schemes(context.crawler.settings)
        self._foreign = foreign_schemes(context.crawler.settings)
        if self._foreign:
            from syndscrapy.middlewares.foreign import AddressCheck

            self._look_up = AddressCheck(context)

    def process_request(self, request: Request) -> Awaitable[None] | None:
        if request.url.startswith(self._chosen):
            return None
        url = request.url if isinstance(request, PageRequest) else resolve(request.url)  # 0x7f.1 is an address
        if not url or not url.startswith(WEB):
            refusal: str | None = "only valid http and https URLs are fetched"
        else:
            refusal = self.context.egress.refusal(hostname_of(url))
        if refusal:
            self.context.count("egress/denied")
            raise EgressDeniedError(refusal)
        return self._look_up(request) if request.url.startswith(self._foreign) else None
