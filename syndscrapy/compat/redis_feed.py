"""scrapy-redis's feed of start URLs, read without loss: a message leaves Redis only once the frontier has it."""

import asyncio
import json
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import resources
from typing import Any
from urllib.parse import urlencode

import redis
from scrapy import Request, Spider, signals
from scrapy.exceptions import DontCloseSpider
from scrapy.settings import BaseSettings
from scrapy_redis import defaults, get_redis_from_settings
from scrapy_redis.spiders import RedisMixin

from syndscrapy.compat.dupefilter import Repeats
from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.core.failures import describe
from syndscrapy.core.link_spider import LinkSpider
from syndscrapy.core.services import Services, logger
from syndscrapy.errors import SyndscrapyError
from syndscrapy.frontier.base import Entry
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.policy.urls import digest

BATCH = 500
POLL_SECONDS = 0.5
MAX_MESSAGE_BYTES = 2**20

#: Keys of `meta` that steer Scrapy, a plug-in or syndscrapy. A message may carry data, but no orders.
_STEERING = re.compile(
    "_|proxy|dont_|download_|handle_http|playwright|syndscrapy|redirect_|retry_|max_retry|allow_|autothrottle|ftp_"
    "|http_|auth|bindaddress|cookiejar|referrer_policy|verbatim_url|depth$|rule$"
)


def request_from(text: str) -> Request:
    """A URL, or JSON with `url`, `method`, `meta` and form fields."""
    fields: dict[str, Any] = json.loads(text) if text.lstrip().startswith("{") else {"url": text}
    if not re.match("https?://", url := str(fields.pop("url", "")).strip(), re.IGNORECASE):
        raise ValueError("it has no http or https URL")
    method = fields.pop("method", "GET").upper()
    meta = {key: value for key, value in (fields.pop("meta", None) or {}).items() if not _STEERING.match(key)}
    form = urlencode(fields, doseq=True)
    if form and method == "POST":
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return Request(url, method=method, body=form, headers=headers, meta=meta, dont_filter=True)
    return Request(url.partition("?")[0] + "?" + form if form else url, method=method, meta=meta, dont_filter=True)


class Feed:
    """Moves the messages under a spider's `redis_key` into the frontier."""

    def __init__(
        self, services: Services, wake: Callable[[], None], codec: RequestCodec, repeats: Repeats, server: BaseSettings
    ) -> None:
        settings, spider = services.crawler.settings, services.crawler.spider
        assert spider and services.crawl
        self._services, self._crawl, self._spider = services, services.crawl, spider
        self._wake, self._codec, self._repeats = wake, codec, repeats
        pattern = settings.get("REDIS_START_URLS_KEY", defaults.START_URLS_KEY)
        self._key = getattr(spider, "redis_key", None) or pattern % {"name": spider.name}
        self._encoding = getattr(spider, "redis_encoding", None) or settings.get(
            "REDIS_ENCODING", defaults.REDIS_ENCODING
        )
        self._redis: redis.Redis = get_redis_from_settings(server)
        self._take = self._redis.register_script(resources.files(__package__).joinpath("redis_feed.lua").read_bytes())
        if hasattr(spider, "fetch_data"):  # a RedisSpider's own reader pops, and so loses what it holds in a crash
            spider.fetch_data = lambda *_: []
        self._is_empty = self._is_down = False
        services.crawler.signals.connect(self._idle, signals.spider_idle)
        self._reader = asyncio.ensure_future(self._read_on())

    def _idle(self) -> None:
        if not self._is_empty:
            raise DontCloseSpider

    async def _read_on(self) -> None:
        while not self._services.stop_reason:
            try:
                was_empty, self._is_empty = self._is_empty, not await self._read()
                self._is_down = False
                if not (was_empty and self._is_empty):
                    self._wake()
            except redis.RedisError as error:
                self._redis.connection_pool.disconnect()  # after a failover, new connections find the new primary
                if not self._is_down:
                    logger.warning("Cannot read %s from Redis; waiting for it (%s)", self._key, error)
                self._is_down = True
            except SyndscrapyError as error:
                self._services.stop("store_error", error)
            await asyncio.sleep(POLL_SECONDS if self._is_empty or self._is_down else 0)

    async def _read(self) -> bool:
        call = json.dumps({"key": self._key, "limit": BATCH, "batch": secrets.token_hex(12)})
        reply: Any = await asyncio.to_thread(self._take, args=[call])
        if not (messages := sorted(zip(reply[::2], reply[1::2], strict=True))):
            return False
        self._is_empty, entries, done = False, list[Entry](), self._redis.pipeline()
        for name, message in messages:
            try:
                entries += [*self._entries(name.decode(), message)]
            except Exception as error:
                logger.warning("Moved a message to %s:rejected: %s", self._key, describe(error))
                done.rpush(self._key + ":rejected", message)
        await self._crawl.frontier.add(entries)
        done.hdel(self._key + ":taken", *(name for name, _ in messages))
        await asyncio.to_thread(done.execute)
        return True

    def _entries(self, name: str, message: bytes) -> Iterator[Entry]:
        if len(message) > MAX_MESSAGE_BYTES:
            raise ValueError(f"it is longer than {MAX_MESSAGE_BYTES:,} bytes")
        for number, request in enumerate(self._requests(message)):
            if not isinstance(self._spider, LinkSpider):
                # The message's ID makes a replay a repeat, while the same URL pushed twice is fetched twice.
                key = self._repeats.shared_key(request) or digest(f"feed {name} {number}")
                yield Entry(key, request.url, None, request.priority, self._codec.encode(request))
                continue
            for url in parse_seeds([request.url]).urls:
                if note := self._crawl.widen(url):
                    self._services.remember(note)
                yield Entry(self._crawl.key(url), url)

    def _requests(self, message: bytes) -> list[Request]:
        if not _reads_messages_itself(self._spider):
            return [request_from(message.decode(self._encoding))]
        made = self._spider.make_request_from_data(message)  # type: ignore[attr-defined]
        return [made] if isinstance(made, Request) else list(made or ())

    async def close(self) -> None:
        self._reader.cancel()
        with suppress(asyncio.CancelledError):
            await self._reader
        self._redis.close()


def _reads_messages_itself(spider: Spider) -> bool:
    method = getattr(spider, "make_request_from_data", None)
    return method is not None and getattr(method, "__func__", None) is not RedisMixin.make_request_from_data
