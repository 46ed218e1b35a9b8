"""Telling a lease what became of its request."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.failures import DuplicateError
from syndscrapy.core.requests import OwnRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.errors import FetchError, TooLargeError, WorkerKilledError
from syndscrapy.frontier.base import CRASHES_TO_FAIL
from syndscrapy.store.notes import SHORTFALLS


class LeaseMiddleware(Component):
    """Gives each attempt its response or error. It stands nearest the engine, to see what the spider will."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._failed_causes: set[str] = set()

    def process_request(self, request: Request) -> None:
        if not (attempt := attempt_of(request)):
            return
        if attempt.lease.duplicate_status is not None:
            raise DuplicateError
        if (crashes := attempt.lease.crashes) >= CRASHES_TO_FAIL:
            raise WorkerKilledError(
                f"the process died {crashes} times in a row while on this page; --retry-failed tries again"
            )

    def process_response(self, request: Request, response: Response) -> Response:
        if attempt := attempt_of(request):
            page_lifecycle.fetch(attempt, response)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if attempt := attempt_of(request):
            page_lifecycle.fetch(attempt, exception)
        elif isinstance(exception, FetchError) and not isinstance(request, OwnRequest):
            self._report_unrecorded(request, exception)

    def _report_unrecorded(self, request: Request, error: FetchError) -> None:
        """A request with no lease, such as one of FilesPipeline's, has no record to show that it failed."""
        self.services.count(f"downloads_failed/{error.code}")
        if error.code not in self._failed_causes:
            self._failed_causes.add(error.code)
            fix = "; raise DOWNLOAD_MAXSIZE for the next crawl" if isinstance(error, TooLargeError) else ""
            sentence = f"downloads that have no record, such as a pipeline's files, failed: {request.url}: {error}{fix}"
            self.services.remember(SHORTFALLS.note(sentence, True))
