"""Telling syndscrapy's download handlers from others, which neither guard connections nor decode bodies."""

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

WEB_SCHEMES = ("http", "https")


def _is_ours(handler: str | type) -> bool:
    if isinstance(handler, str) and handler.startswith(("syndscrapy.", "scrapy.")):  # spares importing it
        return handler.startswith("syndscrapy.")
    return any(kind.__module__.startswith("syndscrapy.") for kind in getattr(load_object(handler), "__mro__", ()))


def foreign_schemes(settings: BaseSettings) -> tuple[str, ...]:
    """Those of `http:` and `https:` that another handler serves."""
    handlers = settings.getwithbase("DOWNLOAD_HANDLERS")
    return tuple(f"{scheme}:" for scheme in WEB_SCHEMES if handlers[scheme] and not _is_ours(handlers[scheme]))


def chosen_schemes(settings: BaseSettings) -> tuple[str, ...]:
    """Other schemes, such as `file:`, that the user has named a handler for."""
    handlers = settings.getdict("DOWNLOAD_HANDLERS")
    return tuple(f"{scheme}:" for scheme, handler in handlers.items() if handler and scheme not in WEB_SCHEMES)
