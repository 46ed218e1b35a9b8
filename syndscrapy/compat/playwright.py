"""Putting the guarded handler in the place of scrapy-playwright's own, in a spider that was written for that."""

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from syndscrapy.core.handlers import WEB_SCHEMES
from syndscrapy.core.services import logger

GUARDED = "syndscrapy.transport.playwright_handler.PlaywrightHandler"
#: What scrapy-playwright takes from Scrapy's own default of `CONCURRENT_REQUESTS`.
PAGES_PER_CONTEXT = 16

_LIBRARY = "scrapy_playwright.handler"
_STOCK = {
    "PLAYWRIGHT_CDP_URL": (),
    "PLAYWRIGHT_CONNECT_URL": (),
    "PLAYWRIGHT_BROWSER_TYPE": ("chromium",),
    "PLAYWRIGHT_BROWSER_PROVIDER": ("scrapy_playwright.provider.PlaywrightBrowserProvider",),
}


def _playwright_class(handler: str | type | None) -> type | None:
    """The handler's class, if that is scrapy-playwright's or is derived from it, and is not guarded already."""
    if not handler or (isinstance(handler, str) and handler.startswith(("syndscrapy.", "scrapy."))):
        return None
    kind = load_object(handler)
    modules = [each.__module__ for each in getattr(kind, "__mro__", ())]
    return kind if _LIBRARY in modules and not any(name.startswith("syndscrapy.") for name in modules) else None


def guard_playwright(settings: Settings) -> None:
    if not settings.getint("CONCURRENT_REQUESTS") and not settings.getint("PLAYWRIGHT_MAX_PAGES_PER_CONTEXT"):
        settings.set("PLAYWRIGHT_MAX_PAGES_PER_CONTEXT", PAGES_PER_CONTEXT, "addon")  # or it would open none, for ever
    handlers = settings["DOWNLOAD_HANDLERS"]
    theirs = {scheme: kind for scheme in WEB_SCHEMES if (kind := _playwright_class(handlers.get(scheme)))}
    if not theirs:
        return
    if own := [name for name, stock in _STOCK.items() if settings.get(name) and settings.get(name) not in stock]:
        logger.warning(
            "With %s, the browser is not one that syndscrapy can guard: only each request's own address is checked, "
            "and not what its page loads or is redirected to.",
            own[0],
        )
        return
    guarded = {kind: _guarded_class(kind) for kind in set(theirs.values())}
    for scheme, kind in theirs.items():
        handlers.set(scheme, guarded[kind], handlers.getpriority(scheme))


def _guarded_class(kind: type) -> str | type:
    """A spider's own subclass keeps its methods, and finds the guarded ones through `super()`."""
    return GUARDED if kind.__module__ == _LIBRARY else type(kind.__name__, (kind, load_object(GUARDED)), {})
