"""`Monitoring`: the parts with which one crawler classifies its checks, wired together in one place."""

from typing import Self

from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.services import Services
from syndscrapy.monitoring.confirmation import Confirmer
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.meter import Meter
from syndscrapy.monitoring.outages import Outages
from syndscrapy.monitoring.pages import PageMonitor
from syndscrapy.monitoring.resources import Planner
from syndscrapy.monitoring.samples import Samples
from syndscrapy.monitoring.sitemaps import SitemapMonitor
from syndscrapy.monitoring.verdicts import Judge
from syndscrapy.store.notes import TRUST


class Monitoring:
    """The state that the spider, middlewares and pipelines share for rechecks."""

    def __init__(self, services: Services) -> None:
        meanings = Meanings(services)
        samples = Samples(services, meanings)
        judge = Judge(services, meanings, Outages(services, meanings, samples), Confirmer(services, meanings, samples))
        self.meter = services.shared(Meter)
        self.planner = Planner(services)
        #: By origin.
        self.trust = NoteCache(services, TRUST)
        self.pages = PageMonitor(services, self.planner, self.trust, meanings, judge)
        self.sitemaps = SitemapMonitor(services, self.planner, self.trust)

    @classmethod
    def of(cls, services: Services) -> Self:
        return services.shared(cls)
