"""The one reading of a response, shared by the render middleware and the spider."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from scrapy.http import Response

from syndscrapy.core.challenges import challenge_in, parse
from syndscrapy.core.requests import RENDERED
from syndscrapy.extract.fields.reader import Fields
from syndscrapy.extract.fields.wanted import read_wanted
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.render import assess_render
from syndscrapy.policy.urls import route_of
from syndscrapy.records import PageError, Render
from syndscrapy.settings.config import CrawlConfig


class Analysis(NamedTuple):
    document: Document | None
    fields: Fields | None
    #: Names what the user wants and the page lacks.
    missing: list[str]
    challenge: PageError | None
    render: Render
    screenshot: str | None = None


#: Made by the render middleware, for the spider to take.
handed_on: WeakKeyDictionary[Response, Analysis] = WeakKeyDictionary()


def study(response: Response, config: CrawlConfig) -> Analysis:
    if handed_on and (made := handed_on.pop(response, None)):
        return made
    document, fields, missing = parse(response), None, list[str]()
    if document and 200 <= response.status < 300:  # before anything reads `document.content`
        fields, missing = read_wanted(document, config)
    if document and RENDERED in response.flags:
        document.keep_routes()
    challenge = challenge_in(response, document)
    if not document or challenge:
        return Analysis(document, None, [], challenge, Render())
    return Analysis(document, fields, missing, None, assess_render(document, missing, route=route_of(response.url)))
