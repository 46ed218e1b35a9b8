"""`Hosts`: all that one crawler knows of its hosts, wired together in one place."""

from functools import cached_property
from typing import Self

from syndscrapy.core.services import Services
from syndscrapy.hosts.actions import ActionRecord
from syndscrapy.hosts.cookie_jars import Jars
from syndscrapy.hosts.proxy_routes import Routes
from syndscrapy.hosts.robots_cache import RobotsCache
from syndscrapy.hosts.sessions import Sessions
from syndscrapy.hosts.traps import TrapRecord
from syndscrapy.hosts.views import ViewRecord


class Hosts:
    """The state that several middlewares and pipelines share. Each part is built when it is first needed."""

    def __init__(self, services: Services) -> None:
        self._services = services

    @classmethod
    def of(cls, services: Services) -> Self:
        return services.shared(cls)

    @cached_property
    def robots(self) -> RobotsCache:
        return RobotsCache(self._services)

    @cached_property
    def routes(self) -> Routes:
        return Routes(self._services)

    @cached_property
    def jars(self) -> Jars:
        return Jars(self._services, self.routes)

    @cached_property
    def traps(self) -> TrapRecord:
        return TrapRecord(self._services)

    @cached_property
    def views(self) -> ViewRecord:
        return ViewRecord(self._services)

    @cached_property
    def actions(self) -> ActionRecord:
        return ActionRecord(self._services)

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions(self._services)
