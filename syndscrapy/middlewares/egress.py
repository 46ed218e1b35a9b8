"""Refusing a request by its URL, before anything is spent on it."""

from scrapy import Request

from syndscrapy.policy.urls import WEB, hostname_of, resolve
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.failures import EgressDeniedError
from syndscrapy.scheduling.requests import PageRequest


class EgressMiddleware(Component):
    """The addresses behind a name are checked by the guarded download handler, as it connects to them."""

    def process_request(self, request: Request) -> None:
        url = request.url if isinstance(request, PageRequest) else resolve(request.url)  # 0x7f.1 is an address
        if not url or not url.startswith(WEB):
            refusal: str | None = "only valid http and https URLs are fetched"
        else:
            refusal = self.context.egress.refusal(hostname_of(url))
        if refusal:
            self.context.count("egress/denied")
            raise EgressDeniedError(refusal)
