"""Telling a lease what became of its request."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.errors import WorkerKilledError
from syndscrapy.frontier.base import CRASHES_TO_FAIL
from syndscrapy.scheduling.failures import DuplicateError
from syndscrapy.scheduling.ticket import ticket_of


class LeaseMiddleware:
    """Stands nearest the engine, so that it sees what the spider will see."""

    def process_request(self, request: Request) -> None:
        if not (ticket := ticket_of(request)):
            return
        if ticket.lease.duplicate_status is not None:
            raise DuplicateError
        if ticket.lease.crashes >= CRASHES_TO_FAIL:
            raise WorkerKilledError(
                f"the process died {ticket.lease.crashes} times in a row while on this page; --retry-failed tries again"
            )

    def process_response(self, request: Request, response: Response) -> Response:
        if ticket := ticket_of(request):
            ticket.response = response
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if ticket := ticket_of(request):
            ticket.error = exception
