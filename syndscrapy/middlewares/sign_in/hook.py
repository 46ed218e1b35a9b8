"""Running a spider's own `sign_in_again` method."""

from collections import deque
from inspect import isawaitable
from typing import Any

from scrapy import Request, Spider
from scrapy.http.request import NO_CALLBACK

from syndscrapy.core.failures import describe
from syndscrapy.errors import SignInError

HOOK = "sign_in_again"
MOST_REQUESTS = 20


def has_hook(spider: Spider | None) -> bool:
    return callable(getattr(spider, HOOK, None))


async def _requests_in(result: Any) -> list[Request]:
    """A callback may return or yield, and be `async`."""
    if isawaitable(result):
        result = await result
    if hasattr(result, "__aiter__"):
        result = [each async for each in result]
    return [result] if isinstance(result, Request) else [each for each in result or () if isinstance(each, Request)]


async def run_hook(spider: Spider) -> None:
    """Its requests are sent at once and in order, with their callbacks. They are neither filtered nor stored."""
    try:
        waiting = deque(await _requests_in(getattr(spider, HOOK)()))
        for _ in range(MOST_REQUESTS):
            if not waiting:
                return
            request = waiting.popleft()
            request.meta["dont_cache"] = True
            response = await spider.crawler.engine.download_async(request)
            if request.callback and request.callback is not NO_CALLBACK:
                waiting += await _requests_in(request.callback(response, **request.cb_kwargs))
    except Exception as error:
        raise SignInError(f"cannot sign in, as the spider's {HOOK} raised {describe(error)}") from error
    if waiting:
        raise SignInError(f"cannot sign in, as the spider's {HOOK} led to over {MOST_REQUESTS} requests")
