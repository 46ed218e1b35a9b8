"""The request headers with which browsers open a page."""

from syndscrapy.policy.domains import domain_splitter
from syndscrapy.policy.egress import is_secure
from syndscrapy.policy.urls import hostname_of, origin_of, split

DEFAULT_LOCALE = "en-US"
#: Browsers send only the origin of a longer referer.
MAX_REFERER_LENGTH = 4096

#: The first brand in Sec-Ch-Ua, and the order of the three, change with each version.
_CHROME = 156
#: An extended support release, which stays in use for a year.
_FIREFOX = 153
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_FETCH = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Site": "none"}

PROFILES = {
    "chrome": {
        "Sec-Ch-Ua": f'"Not:A-Brand";v="8", "Chromium";v="{_CHROME}", "Google Chrome";v="{_CHROME}"',
        "Sec-Ch-Ua-Mobile": "?0",
        "Sec-Ch-Ua-Platform": '"Windows"',
        "Upgrade-Insecure-Requests": "1",
        "User-Agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/{_CHROME}.0.0.0 Safari/537.36",
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,"
        "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7",
        **_FETCH,
        "Sec-Fetch-User": "?1",
    },
    "firefox": {
        "User-Agent": f"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:{_FIREFOX}.0) Gecko/20100101 Firefox/{_FIREFOX}.0",
        "Accept": _ACCEPT,
        "Upgrade-Insecure-Requests": "1",
        **_FETCH,
        "Sec-Fetch-User": "?1",
    },
    "safari": {
        "User-Agent": "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
        "Version/27.1 Safari/605.1.15",
        "Accept": _ACCEPT,
        **_FETCH,
    },
}


def accept_language(locale: str) -> str:
    language = locale.partition("-")[0]
    return locale if language == locale else f"{locale},{language};q=0.9"


def referer(source: str, url: str) -> str | None:
    """By the browsers' default policy, strict-origin-when-cross-origin."""
    if source.startswith("https:") and not is_secure(url):
        return None
    scheme, host, path, query = split(source)
    is_whole = scheme + host == origin_of(url) and len(source) <= MAX_REFERER_LENGTH
    return f"{scheme}{host}{path}{'?' if query else ''}{query}" if is_whole else f"{scheme}{host}/"


def _relation(source: str, url: str) -> str:
    if origin_of(source) == origin_of(url):
        return "same-origin"
    hosts = {hostname_of(source), hostname_of(url)}
    sites = {domain_splitter()(host).top_domain_under_public_suffix or host for host in hosts}
    return "same-site" if len(sites) == 1 and split(source)[0] == split(url)[0] else "cross-site"


def profile_headers(profile: str, url: str, source: str | None) -> dict[str, str]:
    """For a visit to `url` by a link on the page `source`."""
    headers = dict(PROFILES[profile])
    if source:
        headers["Sec-Fetch-Site"] = _relation(source, url)
        if sent := referer(source, url):
            headers["Referer"] = sent
    if is_secure(url):
        return headers
    return {name: value for name, value in headers.items() if not name.startswith("Sec-")}
