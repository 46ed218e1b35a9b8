"""A Chromium process, with the Playwright driver that steers it."""

from __future__ import annotations

import asyncio
import os
import re
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.errors import BrowserError

if TYPE_CHECKING:
    from playwright.async_api import Browser, CDPSession, Playwright

LAUNCH_SECONDS = 120
CLOSE_SECONDS = 10
SCRIPT_HEAP_MEGABYTES = 1024

_FLAGS = (
    # Names are looked up behind the tunnel, and UDP cannot pass through it.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    f"--js-flags=--max-old-space-size={SCRIPT_HEAP_MEGABYTES}",
)
#: Without this, Chromium goes round its proxy for loopback and link-local addresses.
NO_BYPASS = "<-loopback>"
_SANDBOX_FAILED = re.compile(r"sandboxing failed|No usable sandbox|without --no-sandbox|namespace|SUID sandbox", re.I)


def first_line(error: BaseException) -> str:
    return re.sub(r"^\w+\.\w+: ", "", str(error).partition("\n")[0])[:200] or type(error).__name__


def _launch_error(error: Exception, path: str | None, sandbox: bool) -> BrowserError:
    if not path and "Executable doesn't exist" in str(error):
        return BrowserError(
            "no browser was found; install Chromium, run 'playwright install chromium', or give --browser-path"
        )
    name = path or "Playwright's Chromium"
    if sandbox and _SANDBOX_FAILED.search(str(error)):
        return BrowserError(
            f"{name} cannot start its sandbox here, as happens to root and in some containers; "
            "run as another user, or do without it by --browser-no-sandbox"
        )
    return BrowserError(f"{name} did not start ({first_line(error)}); --browser-path names another Chromium or Chrome")


class Process:
    """A running Chromium and its Playwright driver."""

    browser: Browser
    _session: CDPSession
    _manager: Any

    def __init__(self) -> None:
        self._driver: Playwright | None = None
        self._pid: int | None = None
        #: Never admits anything: it is the proxy for what Chromium asks of its makers by itself.
        self._dead_end = Tunnel()

    async def start(self, path: str | None, *, sandbox: bool) -> None:
        from playwright.async_api import async_playwright

        await self._dead_end.start()
        try:
            self._manager = async_playwright()
            self._driver = await self._manager.start()
            self.browser = await self._driver.chromium.launch(
                executable_path=path,
                args=_FLAGS,
                chromium_sandbox=sandbox,
                proxy={"server": self._dead_end.address, "bypass": NO_BYPASS},
                env=_environment(),
                handle_sigint=False,
                handle_sigterm=False,
                timeout=LAUNCH_SECONDS * 1000,
            )
            self._session = await self.browser.new_browser_cdp_session()
            # Each page answers for its own documents first. What gets this far, such as a popup, is nobody's.
            self._session.on("Fetch.requestPaused", self._refuse)
            await self._session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
            processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
            self._pid = next(process["id"] for process in processes if process["type"] == "browser")
        except Exception as error:
            await self.close()
            raise _launch_error(error, path, sandbox) from error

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
        driver, self._driver = self._driver, None
        if driver and self._pid:
            try:
                await asyncio.wait_for(self.browser.close(), CLOSE_SECONDS)
            except TimeoutError:
                self._kill(self._pid)
            except Exception:  # its driver is gone, and it ends when their pipe does
                pass
        if driver:
            with suppress(Exception):
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)
            # Once `asyncio.run` has cancelled its tasks, Playwright takes its driver for gone, and `stop` does nothing.
            with suppress(Exception):
                transport = self._manager._client._transport
                transport.request_stop()
                await asyncio.wait_for(transport._proc.communicate(), CLOSE_SECONDS)
        await self._dead_end.close()

    def _kill(self, pid: int) -> None:
        """Playwright starts it as a process group. A browser in a namespace of its own reports a number that is not."""
        with suppress(OSError, AttributeError):
            if pid > 100 and os.getpgid(pid) == os.getsid(pid) != os.getsid(0):
                os.killpg(os.getpgid(pid), signal.SIGKILL)


def _environment() -> dict[str, str | float | bool]:
    """The browser runs strangers' code, so it is not handed the crawler's tokens and passwords."""
    secret = re.compile(r"^SYNDSCRAPY_|_PROXY$|KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not secret.search(name)}
