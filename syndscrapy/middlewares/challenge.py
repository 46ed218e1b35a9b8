"""Keeping a challenge page from being asked for again."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.responses import challenge_in


class ChallengeMiddleware:
    """Marks a test for bots as not to be retried. Such tests often come with a 429 or 503."""

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status >= 400 and response.status != 404 and challenge_in(response):
            request.meta["dont_retry"] = True
        return response
