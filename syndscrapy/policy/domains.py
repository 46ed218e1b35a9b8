"""The public suffix list, from the copy that tldextract ships. Left to itself, tldextract would download it."""

from functools import cache
from typing import TYPE_CHECKING

from syndscrapy.policy.urls import hostname_of

if TYPE_CHECKING:
    from tldextract import TLDExtract


@cache
def domain_splitter() -> "TLDExtract":
    from tldextract import TLDExtract  # a tenth of a second, which most crawls never need

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def site_of(url: str) -> str:
    """Its registered domain, or its host if it has none."""
    return domain_splitter()(host := hostname_of(url)).top_domain_under_public_suffix or host


def is_public_suffix(name: str) -> bool:
    return not domain_splitter()(name).domain
