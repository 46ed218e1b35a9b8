"""The add-on: all the wiring of syndscrapy into a Scrapy crawler."""

from scrapy.settings import Settings

from syndscrapy.compat.playwright import guard_playwright
from syndscrapy.compat.warnings import warn_of_other_scheduler
from syndscrapy.core.handlers import foreign_schemes
from syndscrapy.core.options import is_explicit

_OURS = "syndscrapy.middlewares."
_SCRAPYS = "scrapy.downloadermiddlewares."

DOWNLOADER_MIDDLEWARES = {
    _OURS + "lease.LeaseMiddleware": 1,
    _OURS + "actions.ActionMiddleware": 40,
    _OURS + "traps.TrapMiddleware": 50,
    _OURS + "egress.EgressMiddleware": 60,
    _OURS + "proxy.LendingMiddleware": 70,
    _OURS + "challenge.ChallengeMiddleware": 590,
    _OURS + "discovery.DiscoveryMiddleware": 90,
    _OURS + "validators.ValidatorsMiddleware": 450,
    _OURS + "redirect.PageRedirectMiddleware": 601,
    _OURS + "session.SessionMiddleware": 605,
    _OURS + "render.RenderMiddleware": 610,
    _OURS + "sign_in.middleware.SignInMiddleware": 690,
    _OURS + "headers.HeadersMiddleware": 720,
    _OURS + "proxy.ProxyMiddleware": 751,
    _OURS + "budget.BudgetMiddleware": 9990,
    _OURS + "pacing.PacingMiddleware": 9999,
}
#: Scrapy's middlewares that give way, and what takes their place.
REPLACED = {
    _SCRAPYS + "robotstxt.RobotsTxtMiddleware": _OURS + "robots.RobotsMiddleware",
    _SCRAPYS + "retry.RetryMiddleware": _OURS + "retry.RetryMiddleware",
    _SCRAPYS + "cookies.CookiesMiddleware": _OURS + "cookies.CookiesMiddleware",
    _SCRAPYS + "useragent.UserAgentMiddleware": None,
    _SCRAPYS + "downloadtimeout.DownloadTimeoutMiddleware": None,
    _SCRAPYS + "httpcompression.HttpCompressionMiddleware": None,
    _SCRAPYS + "httpproxy.HttpProxyMiddleware": None,
}
ITEM_PIPELINES = {
    "syndscrapy.pipelines.actions.ActionPipeline": -20,
    "syndscrapy.pipelines.traps.TrapPipeline": -19,
    "syndscrapy.pipelines.change.ChangePipeline": -15,
    "syndscrapy.pipelines.record.RecordPipeline": -10,
}
HANDLER = "syndscrapy.transport.handler.GuardedHandler"

SCHEDULER = "syndscrapy.scheduling.scheduler.Scheduler"
SETTINGS = {
    "SCHEDULER": SCHEDULER,
    # The frontier and the host limiter enforce the limits. Scrapy's own would only hold leased requests back.
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 10_000,
    "URLLENGTH_LIMIT": 8000,
}
#: Extensions that listen on a port, by the setting that turns each on.
LISTENERS = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


class Addon:
    """The Scrapy add-on that installs syndscrapy's components. What the user has set explicitly stays as it is.

    Components are swapped in Scrapy's `*_BASE` settings, beneath the user's own lists. That also spares importing
    the ones that are turned off.
    """

    def update_settings(self, settings: Settings) -> None:
        settings.setdict(SETTINGS, "addon")
        warn_of_other_scheduler(settings, SCHEDULER)
        for switch, extension in LISTENERS.items():
            if not is_explicit(settings, switch):
                settings.set(switch, False, "addon")
                settings["EXTENSIONS_BASE"].pop(extension, None)

        middlewares, users = settings["DOWNLOADER_MIDDLEWARES_BASE"], settings.getdict("DOWNLOADER_MIDDLEWARES")
        middlewares.update(DOWNLOADER_MIDDLEWARES)
        for theirs, ours in REPLACED.items():
            place = middlewares.pop(theirs, None)
            if ours and place is not None and theirs not in users:
                middlewares[ours] = place
        settings["ITEM_PIPELINES_BASE"].update(ITEM_PIPELINES)

        # Not in the base: without a reactor, Scrapy writes its own handlers there after add-ons have run.
        handlers = settings["DOWNLOAD_HANDLERS"]
        for scheme in settings["DOWNLOAD_HANDLERS_BASE"]:
            if scheme not in handlers:
                handlers[scheme] = HANDLER if scheme in ("http", "https") else None
        guard_playwright(settings)
        if foreign_schemes(settings):
            middlewares[_OURS + "foreign.ForeignHandlerMiddleware"] = 750
