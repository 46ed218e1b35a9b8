"""Request headers: the user agent for everyone, and the user's own for the seeds' hosts alone."""

from collections.abc import Sequence
from functools import lru_cache

from scrapy import Request

from syndscrapy.policy.urls import origin_of
from syndscrapy.scheduling.context import Component, Context


@lru_cache(maxsize=64)
def _parsed(lines: Sequence[str]) -> dict[str, bytes]:
    pairs = (line.partition(":") for line in lines)
    return {name.title(): value.strip().encode() for name, _, value in pairs}


class HeadersMiddleware(Component):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        #: For a spider with no seeds, the origins of its start requests stand in.
        self._start_origins: set[str] = set()

    def process_request(self, request: Request) -> None:
        config, crawl, headers = self.context.config, self.context.crawl, request.headers
        if config.header or (crawl and crawl.logins):
            self._apply_users_headers(request)
        headers.setdefault(b"User-Agent", config.user_agent)

    def _apply_users_headers(self, request: Request) -> None:
        crawl, origin, headers = self.context.crawl, origin_of(request.url), request.headers
        if request.meta.get("is_start_request") and not request.meta.get("redirect_times"):
            self._start_origins.add(origin)
        trusted = origin in self._start_origins or (crawl is not None and origin in crawl.seed_origins)
        if crawl and (login := crawl.logins.get(origin) or crawl.logins.get(origin.replace("https:", "http:", 1))):
            headers["Authorization"] = login
        for name, value in _parsed(self.context.config.header).items():
            present = headers.get(name)
            if not trusted:
                if present == value:  # copied along by a redirect
                    del headers[name]
            elif name == "Cookie" and present and value not in present:
                headers[name] = value + b"; " + present
            else:
                headers[name] = value
