"""The extra requests with which a recheck makes sure of what it has seen."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.services import Services
from syndscrapy.errors import StoreError


async def probe(services: Services, request: Request) -> Response | None:
    """It obeys robots.txt, the pace and the budget like any request, and is not tried again. None if it fails."""
    request.meta["dont_retry"] = True
    try:
        return await services.crawler.engine.download_async(request)
    except StoreError:
        raise
    except Exception:
        return None
