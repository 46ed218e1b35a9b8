"""URLs as browsers resolve them, and the key that says when two of them are one page.

Apart from `resolve`, these functions take URLs that are already absolute and normalised.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import quote

from ada_url import join_url, normalize_url

MAX_URL_LENGTH = 8000
WEB = ("http://", "https://")

_TRACKING = re.compile(
    r"(?:utm_\w+|mtm_\w+|pk_(?:campaign|kwd|source|medium)|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid"
    r"|msclkid|yclid|twclid|ttclid|igshid|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)"
    r"|jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid|cfid|cftoken)(?:=|$)"
    # These names also number real things, such as a conference's sessions, so the value must look like a token.
    r"|(?:session_?id|sessid)=[\w.-]{16,}$|sid=[0-9a-f]{32}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\(S\([a-z0-9]{24}\)\)", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_PARTS = re.compile(r"([^:]+://)(?:[^/?#]*@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def absolute(reference: str, base: str | None = None) -> str | None:
    """The WHATWG parse of `reference`, in any scheme; None if it fails."""
    try:
        return join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None


def resolve(reference: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The HTTP(S) URL that a browser would request, or None. Queries are sent in their page's `encoding`."""
    if not reference.isascii() and not encoding.startswith("utf-") and "?" in reference:
        path, _, query = reference.partition("?")
        reference = f"{path}?{_NON_ASCII.sub(lambda match: _escaped(match[0], encoding), query)}"
    url = absolute(reference, base)
    return url.partition("#")[0] if url and url.startswith(WEB) else None


def _escaped(character: str, encoding: str) -> str:
    return quote(character.encode(encoding, "xmlcharrefreplace"), safe="")


@lru_cache(maxsize=4096)
def split(url: str) -> tuple[str, str, str, str]:
    """Scheme with `://`, host with any port, path and query. Credentials and the fragment are left out."""
    match = _PARTS.match(url)
    return (match[1], match[2], match[3], match[4] or "") if match else (url.partition(":")[0] + ":", "", "", "")


def query_pairs(query: str) -> list[tuple[str, str]]:
    """Names and values, as they are written."""
    return [pair.partition("=")[::2] for pair in query.split("&") if pair]


def without_params(url: str, is_dropped: Callable[[str], object]) -> str:
    """The URL without the query parameters whose names, as written, `is_dropped` picks."""
    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = [pair for pair in query.split("&") if not is_dropped(pair.partition("=")[0])]
    if not query or len(kept) > query.count("&"):
        return url
    return f"{path}{'?' if kept else ''}{'&'.join(kept)}{mark}{fragment}"


def route_of(url: str) -> str:
    """The fragment, if it is of the kind that an app's router reads: `#/x` or `#!/x`."""
    fragment = url[url.find("#") :] if "#" in url else ""
    return fragment if fragment.startswith(("#/", "#!/")) else ""


def origin_of(url: str) -> str:
    scheme, host, _, _ = split(url)
    return scheme + host


def host_of(url: str) -> str:
    """The host, with its port unless that is 80 or 443."""
    return split(url)[1].removesuffix(":80").removesuffix(":443")


def hostname_of(url: str) -> str:
    host = split(url)[1]
    return host[1 : host.find("]")] if host.startswith("[") else host.partition(":")[0]


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


@lru_cache(maxsize=16_384)
def canonical(url: str, merge_trailing_slash: bool = False) -> str:
    """One spelling for all the URLs of a page. It is compared, never requested."""
    scheme, host, path, query = split(_ESCAPE.sub(_plain_escape, url) if "%" in url else url)
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if merge_trailing_slash:
        path = path.removesuffix("/")
    if query:
        kept = (pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
        query = "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))  # repeats keep their order
    route = "" if (route := route_of(url)) in ("#/", "#!/") else route
    return f"{scheme}{host}{path or '/'}{'?' if query else ''}{query}{route}"


def url_key(url: str, merge_trailing_slash: bool = False) -> bytes:
    """The dedupe key. Stored crawls hold these, so a change to it needs a migration."""
    return digest(canonical(url, merge_trailing_slash))
