"""A server that cannot be reached for now."""

import logging

from syndscrapy.errors import UnreachableError

logger = logging.getLogger("syndscrapy")


class OutageError(UnreachableError):
    """A server is down or overloaded, so the same call may work later."""

    def __init__(self, server: str, cause: str, variable: str) -> None:
        super().__init__(f"{server} cannot be reached ({cause.rstrip('.')}); check the server and {variable}")
        self.server = server
        self.cause = cause


class Outages:
    """The servers that are down. It logs one warning for each outage, however many tasks wait for its end."""

    def __init__(self) -> None:
        self._down: set[str] = set()

    def begin(self, error: OutageError) -> None:
        if error.server not in self._down:
            self._down.add(error.server)
            logger.warning("%s cannot be reached; waiting for it (%s)", error.server, error.cause)

    def end(self, server: str) -> None:
        if server in self._down:
            self._down.discard(server)
            logger.info("%s is back", server)
