"""Keeping a challenge page from being asked for again."""

from contextlib import suppress

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.challenges import challenge_in, parse
from syndscrapy.errors import FetchError


class ChallengeMiddleware:
    """Sees a response before the retry middleware does, as challenges often come with a 429 or 503."""

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status >= 400 and response.status != 404:
            with suppress(FetchError):  # a page that cannot be parsed is the spider's to report
                if challenge_in(response, parse(response)):
                    request.meta["dont_retry"] = True
        return response
