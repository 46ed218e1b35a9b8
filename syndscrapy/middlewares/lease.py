"""Telling a lease what became of its request."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.failures import DuplicateError
from syndscrapy.errors import WorkerKilledError
from syndscrapy.frontier.base import CRASHES_TO_FAIL


class LeaseMiddleware:
    """Gives each attempt its response or error. It stands nearest the engine, to see what the spider will."""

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
