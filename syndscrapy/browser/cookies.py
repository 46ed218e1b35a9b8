"""Lending the crawl's cookies to the browser for one page, and seeing what became of them."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.protocol import RenderJob
from syndscrapy.policy.cookies import Cookie
from syndscrapy.policy.urls import hostname_of

if TYPE_CHECKING:
    from playwright.async_api import CDPSession


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name


def _for_browser(cookie: Cookie) -> dict[str, Any]:
    plain = {name: getattr(cookie, name) for name in ("name", "value", "domain", "path", "secure")}
    return plain | {"httpOnly": cookie.http_only} | ({"expires": cookie.expires} if cookie.expires else {})


def _from_browser(found: Mapping[str, Any]) -> Cookie:
    expires = None if found["session"] else found["expires"]
    return Cookie(
        found["name"], found["value"], found["domain"], found["path"], expires, found["secure"], found["httpOnly"]
    )


class BrowserJar:
    """The crawl's cookies as the browser holds them for one page."""

    def __init__(self, session: CDPSession, job: RenderJob) -> None:
        self._send = session.send
        self._cookies_for = job.cookies_for
        self._hosts: set[str] = set()
        self._lent: dict[tuple[str, str, str], Cookie] = {}
        self._lending = asyncio.Lock()

    async def lend(self, url: str) -> None:
        """Called before a request to `url` is let go."""
        async with self._lending:
            if (host := hostname_of(url)) in self._hosts:
                return
            self._hosts.add(host)
            for cookie in await self._cookies_for(url):
                if _key(cookie) not in self._lent:
                    with suppress(Exception):  # one that Chromium rejects must not take the rest along
                        await self._send("Network.setCookie", _for_browser(cookie))
                        self._lent[_key(cookie)] = cookie

    async def header_for(self, url: str) -> str:
        """The Cookie header that the browser would send now."""
        await self.lend(url)
        cookies = (await self._send("Network.getCookies", {"urls": [url]}))["cookies"]
        return "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)

    async def changes(self) -> list[Cookie]:
        """Only these go back, as other requests may have renewed the rest meanwhile."""
        gone, changed = dict(self._lent), []
        for cookie in map(_from_browser, (await self._send("Network.getAllCookies"))["cookies"]):
            lent = gone.pop(_key(cookie), None)
            if not lent or lent.value != cookie.value or (cookie.expires or 0) > (lent.expires or 0) + 1:
                changed.append(cookie)
        return changed + [replace(cookie, expires=0) for cookie in gone.values()]
