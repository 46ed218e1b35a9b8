"""When a run signs in: before its first request, and again when its session has ended."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from typing import Self
from weakref import WeakKeyDictionary, WeakSet

from cachetools import TTLCache
from scrapy import Request, signals
from scrapy.http import Response

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.services import Services, logger
from syndscrapy.errors import SignInError, SyndscrapyError
from syndscrapy.middlewares.sign_in.hook import has_hook, run_hook
from syndscrapy.policy.urls import digest
from syndscrapy.records import to_json
from syndscrapy.store.notes import SHORTFALLS, NoteKind

#: How often one URL may be the cause of a new sign-in, where nothing else shows that the session has ended.
RENEWALS_PER_URL = 2
#: How long a process keeps from sending a password that was refused, however many crawls and checks have it.
REFUSAL_SECONDS = 24 * 3600
POLL_SECONDS = 0.05

#: Under `login`: a digest of the options that the stored cookies were earned with. It holds no secret's value.
_SIGNED_IN_WITH = NoteKind[str]("signed_in")
_FAILED = "cannot sign in"

#: By a digest of the place and the values: when they were refused, and in which words. Never stored.
_refusals = TTLCache[bytes, tuple[float, str]](1000, REFUSAL_SECONDS)


class SignIn:
    """The sign-in of one run. One is made at a time, and requests wait for it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._lock = asyncio.Lock()
        #: How often the run has signed in, and how often it had when each request was sent.
        self._count = 0
        self._sent: WeakKeyDictionary[Request, int] = WeakKeyDictionary()
        self._unanswered: WeakSet[Request] = WeakSet()
        self._causes = Counter[str]()
        #: No page has been good since the latest sign-in.
        self._is_unproven = False
        self._failure: SyndscrapyError | None = None
        #: A spider's requests that may run without a lease, and are no part of a sign-in all the same.
        self._scheduled: WeakSet[Request] = WeakSet()
        services.crawler.signals.connect(self._note_scheduled, signals.request_scheduled)

    def _note_scheduled(self, request: Request) -> None:
        self._scheduled.add(request)

    @classmethod
    def of(cls, services: Services) -> Self:
        return services.shared(cls)

    @property
    def is_set_up(self) -> bool:
        return bool(self._services.config.login_url) or has_hook(self._services.crawler.spider)

    async def admit(self, request: Request) -> None:
        """Returns once the request may be sent. Raises if the run cannot sign in."""
        is_scheduled = attempt_of(request) or request in self._scheduled
        if self._lock.locked() and not is_scheduled:  # it may be the sign-in's own
            return
        async with self._lock:
            if self._failure:
                raise self._failure
            if not self._count and self._services.config.login_url:
                await self._sign_in()
            self._sent[request] = self._count
            self._unanswered.add(request)

    def note_answer(self, request: Request) -> None:
        self._unanswered.discard(request)

    def note_good(self, request: Request, response: Response) -> None:
        if response.status in (200, 304) and self._sent.get(request) == self._count:
            self._is_unproven = False

    def knows(self, request: Request) -> bool:
        """False for the requests of a sign-in itself."""
        return request in self._sent

    def is_stale(self, request: Request) -> bool:
        """Whether it was sent with a session that has been replaced since."""
        return self._sent.get(request, self._count) < self._count

    async def renew(self, request: Request, *, is_certain: bool = False) -> bool:
        """The request was turned away. True if it is to be sent again, with a newer session or by a later run.

        False if signing in again would not help, as the latest sign-in has not been good for any page yet.
        """
        url = attempt.lease.url if (attempt := attempt_of(request)) else request.url
        async with self._lock:
            if self._failure or self.is_stale(request):
                return True
            if self._is_unproven or not (is_certain or self._causes[url] < RENEWALS_PER_URL):
                return False
            self._causes[url] += 1
            self._services.log(logging.INFO, f"the session has ended at {url}; signing in again", url)
            await self._await_answers()
            with suppress(SyndscrapyError):  # the run is stopping
                await self._sign_in()
            return True

    async def _await_answers(self) -> None:
        """A late answer to the old session could overwrite the cookies of the new one."""
        give_up, active = (
            time.monotonic() + self._services.config.timeout,
            self._services.crawler.engine.downloader.active,
        )
        while any(request in active for request in self._unanswered) and time.monotonic() < give_up:
            await asyncio.sleep(POLL_SECONDS)

    async def _sign_in(self) -> None:
        services = self._services
        try:
            if services.config.login_url:
                await self._by_form()
            else:
                assert services.crawler.spider
                await run_hook(services.crawler.spider)
        except SyndscrapyError as error:
            self.give_up(error)
            raise
        self._count, self._is_unproven = self._count + 1, True
        services.count("sign_ins")
        for sentence, holds in (await SHORTFALLS.all(services.crawl.store) if services.crawl else {}).items():
            if holds and sentence.startswith(_FAILED):
                services.remember(SHORTFALLS.note(sentence, False))

    def give_up(self, error: SyndscrapyError) -> None:
        """Ends the run, and leaves its pages queued."""
        if not self._failure:
            self._failure = error
            logger.error("Stopping: %s", error, extra={"ends_run": True})
            sentence = str(error) if str(error).startswith(_FAILED) else f"{_FAILED}: {error}"
            self._services.remember(SHORTFALLS.note(sentence, True))
            self._services.stop("sign_in_failed", error)

    async def _by_form(self) -> None:
        from syndscrapy.middlewares.sign_in.forms import FormSignIn  # most crawls never sign in

        services, config = self._services, self._services.config
        form = FormSignIn(services)
        key = digest(ascii([config.login_url, form.values]))
        refused_at, refusal = _refusals.get(key, (0, ""))
        if refusal and refused_at > (services.crawl.fresh_after if services.crawl else 0):
            raise SignInError(
                f"{refusal}. That was tried once, and is not sent again unless you resume with --retry-failed"
            )
        mark = digest(to_json([config.login_url, config.login])).hex()
        if await services.recall(_SIGNED_IN_WITH, "login") not in (None, mark):
            await form.forget_session()
        try:
            await form.run()
        except SignInError as error:
            if error.is_final:
                _refusals[key] = time.time(), str(error)
            raise
        _refusals.pop(key, None)
        services.remember(_SIGNED_IN_WITH.note("login", mark))
