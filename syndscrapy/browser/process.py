"""A Chromium process, started through scrapy-playwright's provider. Playwright's private parts are read only here."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scrapy.settings import Settings
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.errors import BrowserError

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, CDPSession

LAUNCH_SECONDS = 120
CLOSE_SECONDS = 10
SCRIPT_HEAP_MEGABYTES = 1024

#: These come after a spider's own flags, and so outrank them.
_NETWORK_FLAGS = (
    # Names are looked up behind the tunnel, and UDP cannot pass through it.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)
_HEAP_FLAG = f"--js-flags=--max-old-space-size={SCRIPT_HEAP_MEGABYTES}"
_PROXY_FLAGS = ("--proxy-", "--no-proxy-server")
_SANDBOX_FAILED = re.compile(r"sandboxing failed|No usable sandbox|without --no-sandbox|namespace|SUID sandbox", re.I)
_NOT_INSTALLED = "Executable doesn't exist"

logger = logging.getLogger("syndscrapy")


@dataclass(frozen=True)
class Launch:
    """How to start Chromium."""

    #: Playwright's launch options. The guards are added to them.
    options: Mapping[str, Any] = field(repr=False)
    #: Whether a document that no page has answered for, such as a popup, is refused.
    refuses_popups: bool = False
    #: What to do instead if Playwright has no browser of its own, and if the sandbox cannot start.
    fallback_path: str | None = None
    may_drop_sandbox: bool = False


def first_line(error: BaseException) -> str:
    return re.sub(r"^\w+\.\w+: ", "", str(error).partition("\n")[0])[:200] or type(error).__name__


def _launch_error(error: Exception, options: Mapping[str, Any]) -> BrowserError:
    path = options.get("executable_path")
    if not path and _NOT_INSTALLED in str(error):
        return BrowserError(
            "no browser was found; install Chromium, run 'playwright install chromium', or give --browser-path"
        )
    name = path or "Playwright's Chromium"
    if options.get("chromium_sandbox") and _SANDBOX_FAILED.search(str(error)):
        return BrowserError(
            f"{name} cannot start its sandbox here, as happens to root and in some containers; "
            "run as another user, or do without it by --browser-no-sandbox"
        )
    return BrowserError(f"{name} did not start ({first_line(error)}); --browser-path names another Chromium or Chrome")


class Process:
    """A running Chromium and its Playwright driver."""

    browser: Browser
    #: The one context of a process that was started on a profile folder.
    profile: BrowserContext
    _session: CDPSession

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._provider = PlaywrightBrowserProvider(Config.from_settings(Settings()))
        self._pid: int | None = None
        self.is_closed = False
        #: Never admits anything: it is the proxy for what Chromium asks of its makers by itself.
        self._dead_end = Tunnel()

    async def start(self, profile: Mapping[str, Any] | None = None) -> None:
        """`profile` has the options of a persistent context, with its tunnel as the proxy."""
        await self._dead_end.start()
        options = {"env": _environment(), "timeout": LAUNCH_SECONDS * 1000, **self._launch.options, **(profile or {})}
        flags = [flag for flag in options.get("args") or () if not flag.startswith(_PROXY_FLAGS)]
        options["args"] = [_HEAP_FLAG, *flags, *_NETWORK_FLAGS]
        options["proxy"] = profile["proxy"] if profile else self._dead_end.as_proxy()
        options |= {"handle_sigint": False, "handle_sigterm": False}
        try:
            await self._provider.start()
            await self._open(options)
            self._session = await self.browser.new_browser_cdp_session()
            if self._launch.refuses_popups:  # each page answers for its own documents before they get this far
                self._session.on("Fetch.requestPaused", self._refuse)
                await self._session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
            processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
            self._pid = next(process["id"] for process in processes if process["type"] == "browser")
        except Exception as error:
            await self.close()
            raise _launch_error(error, options) from error

    async def _open(self, options: dict[str, Any]) -> None:
        try:
            if "user_data_dir" in options:
                self.profile = await self._provider.launch_persistent_context(options)
                assert self.profile.browser
                self.browser = self.profile.browser
            else:
                self._provider.config.launch_options = options
                self.browser = await self._provider.launch_browser()
        except Exception as error:
            if not self._fall_back(options, str(error)):
                raise
            await self._open(options)

    def _fall_back(self, options: dict[str, Any], problem: str) -> bool:
        """Changes `options` to what may work instead, if the launch allows any."""
        launch = self._launch
        if launch.fallback_path and not options.get("executable_path") and _NOT_INSTALLED in problem:
            options["executable_path"] = launch.fallback_path
            return True
        if launch.may_drop_sandbox and options.get("chromium_sandbox") and _SANDBOX_FAILED.search(problem):
            logger.warning(
                "Chromium cannot start its sandbox here, so it runs without, as is Playwright's default. To make "
                "that an error, set chromium_sandbox to True in PLAYWRIGHT_LAUNCH_OPTIONS."
            )
            options["chromium_sandbox"] = False
            return True
        return False

    async def _refuse(self, event: dict[str, Any]) -> None:
        with suppress(Exception):
            await self._session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})

    async def answers(self) -> bool:
        try:
            await asyncio.wait_for(self._session.send("Browser.getVersion"), CLOSE_SECONDS)
        except Exception:  # a lost driver raises a bare Exception
            return False
        return True

    async def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        if self._pid:
            try:
                await asyncio.wait_for(self.browser.close(), CLOSE_SECONDS)
            except TimeoutError:
                self._kill(self._pid)
            except Exception:  # its driver is gone, and it ends when their pipe does
                pass
        with suppress(Exception):
            await asyncio.wait_for(self._provider.close(), CLOSE_SECONDS)
        # Once `asyncio.run` has cancelled its tasks, Playwright takes its driver for gone, and closing does nothing.
        with suppress(Exception):
            transport = self._provider.playwright_context_manager._client._transport
            transport.request_stop()
            await asyncio.wait_for(transport._proc.communicate(), CLOSE_SECONDS)
        await self._dead_end.close()

    def _kill(self, pid: int) -> None:
        """Playwright starts it as a process group. A browser in a namespace of its own reports a number that is not."""
        with suppress(OSError, AttributeError):
            if pid > 100 and os.getpgid(pid) == os.getsid(pid) != os.getsid(0):
                os.killpg(os.getpgid(pid), signal.SIGKILL)


def _environment() -> dict[str, str]:
    """The browser runs strangers' code, so it is not handed the crawler's tokens and passwords."""
    secret = re.compile(r"^SYNDSCRAPY_|_PROXY$|KEY|TOKEN|SECRET|PASS|_PWD?$|_PIN$", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not secret.search(name)}
