"""Request headers: the user agent or a profile for everyone, and the user's own for the seeds' hosts alone."""

from collections.abc import Sequence
from functools import lru_cache

from scrapy import Request
from scrapy.settings.default_settings import DEFAULT_REQUEST_HEADERS

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.requests import PageRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.policy.profiles import DEFAULT_LOCALE, accept_language, profile_headers
from syndscrapy.policy.urls import origin_of


@lru_cache(maxsize=64)
def _parsed(lines: Sequence[str]) -> dict[str, bytes]:
    pairs = (line.partition(":") for line in lines)
    return {name.title(): value.strip().encode() for name, _, value in pairs}


class HeadersMiddleware(Component):
    """Sets each request's user agent, profile and user-given headers."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        #: For a spider with no seeds, the origins of its start requests stand in.
        self._start_origins: set[str] = set()

    def process_request(self, request: Request) -> None:
        config, crawl, headers = self.services.config, self.services.crawl, request.headers
        if config.header_profile or config.locale:
            self._apply_profile(request)
        if config.header or (crawl and crawl.logins):
            self._apply_users_headers(request)
        headers.setdefault(b"User-Agent", config.user_agent)

    def _apply_profile(self, request: Request) -> None:
        """It replaces Scrapy's stock values, and gives way to whatever the user or the spider has set."""
        config, headers, wanted = self.services.config, request.headers, {}
        if config.header_profile:
            attempt = attempt_of(request) if isinstance(request, PageRequest) else None
            source = attempt.lease.parent_url if attempt else (headers.get(b"Referer") or b"").decode("latin-1")
            wanted = profile_headers(config.header_profile, request.url, source)
            own = _parsed(config.header).get("User-Agent") or headers.get(b"User-Agent")
            if "user_agent" in config.model_fields_set or (own and own != wanted["User-Agent"].encode()):
                wanted = {name: value for name, value in wanted.items() if not name.startswith("Sec-Ch-")}
            if "user_agent" in config.model_fields_set:
                wanted["User-Agent"] = config.user_agent
        wanted["Accept-Language"] = accept_language(config.locale or DEFAULT_LOCALE)
        for name, value in wanted.items():
            present = headers.pop(name.encode(), None)
            is_stock = not present or present == [DEFAULT_REQUEST_HEADERS.get(name, "").encode()]
            headers[name] = value if is_stock else present

    def _apply_users_headers(self, request: Request) -> None:
        crawl, origin, headers = self.services.crawl, origin_of(request.url), request.headers
        if request.meta.get("is_start_request") and not request.meta.get("redirect_times"):
            self._start_origins.add(origin)
        trusted = origin in self._start_origins or (crawl is not None and origin in crawl.seed_origins)
        if crawl and (login := crawl.logins.get(origin) or crawl.logins.get(origin.replace("https:", "http:", 1))):
            headers["Authorization"] = login
        for name, value in _parsed(self.services.config.header).items():
            present = headers.get(name)
            if not trusted:
                if present == value:  # copied along by a redirect
                    del headers[name]
            elif name == "Cookie" and present and value not in present:
                headers[name] = value + b"; " + present
            else:
                headers[name] = value
