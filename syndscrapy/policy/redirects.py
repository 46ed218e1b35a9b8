"""Where a redirect leads, and when to stop following."""

from collections.abc import Sequence
from urllib.parse import quote

from syndscrapy.errors import BadRedirectError, RedirectLoopError
from syndscrapy.policy.urls import MAX_URL_LENGTH, resolve

REDIRECTS = frozenset({301, 302, 303, 307, 308})
MAX_HOPS = 20
_ASCII = bytes(range(128))


def redirect_target(location: bytes, chain: Sequence[str]) -> str:
    """The next URL, given the Location header's bytes and the URLs requested so far."""
    try:
        reference = location.decode()
    except UnicodeDecodeError:
        reference = quote(location, safe=_ASCII)
    if not (target := resolve(reference, chain[-1])):
        raise BadRedirectError(f"redirects to {reference[:200]!r}, which is not an http or https URL")
    if len(target) > MAX_URL_LENGTH:
        raise BadRedirectError(f"redirects to a URL of more than {MAX_URL_LENGTH:,} characters")
    if chain.count(target) >= 2:  # one return is allowed: sites set a cookie and send the visitor back
        raise RedirectLoopError(f"redirects keep coming back to {target}")
    if len(chain) > MAX_HOPS:
        raise RedirectLoopError(f"redirects more than {MAX_HOPS} times")
    return target
