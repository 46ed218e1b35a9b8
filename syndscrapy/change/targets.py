"""Link and image targets without the parts that differ from one request to the next."""

import re
from functools import lru_cache
from itertools import islice

from syndscrapy.extract.html.links import MAX_LINKS, LinkResolver
from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.urls import canonical

_VOLATILE = lazy_pattern(
    r"(?:_|cb|cache_?bust\w*|no_?cache|rand(?:om)?|rnd|_?(?:wp)?nonce|_?(?:csrf|xsrf)\w*|authenticity_token|_token"
    r"|form_key|sesskey|x-(?:amz|goog)-[\w-]+|awsaccesskeyid|key-pair-id)="
    # Ordinary names count only with a value that looks like a token or a Unix time.
    r"|(?:\w*token|sig|signature|policy|hmac|s?sid|sess\w*|(?:request|click|trace|tracking)_?id)=[\w.%~+/=-]{16,}$"
    r"|(?:(?:v|t|ts|timestamp|expires)=)?1\d{9}(?:\d{3})?$",
    re.IGNORECASE,
)
_ASSET = lazy_pattern(r"\.(?:avif|gif|ico|jpe?g|png|svg|webp|mp[34]|webm)$", re.IGNORECASE)
_ASSET_VERSION = lazy_pattern(
    r"(?:v|ver|version|rev|t|ts|time|timestamp|cache|hash|build|dpl|itok)=|[\da-f.]+$", re.IGNORECASE
)
_CONTACT = ("mailto:", "tel:", "sms:", "ftp:", "magnet:", "data:")


@lru_cache(maxsize=16_384)
def steady_url(url: str) -> str:
    address, _, query = canonical(url).partition("?")
    if not query:
        return address
    asset = _ASSET.search(address)
    kept = [pair for pair in query.split("&") if not (_VOLATILE.match(pair) or (asset and _ASSET_VERSION.match(pair)))]
    return f"{address}?{'&'.join(kept)}" if kept else address


def each_target(references: list[str], resolve: LinkResolver) -> list[str]:
    """Like `target` for each, without the empty ones, and quick where many lead to the same page."""
    addresses = [reference.partition("#")[0] for reference in references]
    known = {address: target(address, resolve) for address in islice(dict.fromkeys(addresses), MAX_LINKS)}
    return list(filter(None, map(known.get, addresses, addresses)))  # the rest count as written


def target(reference: str, resolve: LinkResolver) -> str:
    """Where a reference leads. Empty for a place on the same page, or a script."""
    address = reference.partition("#")[0]
    if not address:
        return ""
    if url := resolve(address):
        return steady_url(url)
    return reference.strip() if reference.lstrip().lower().startswith(_CONTACT) else ""
