"""Checking what crawls depend on, and naming the fix for each fault."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from syndscrapy.browser import Frame, RenderJob
from syndscrapy.browser.loading import load_renderer
from syndscrapy.browser.protocol import Stream
from syndscrapy.errors import FetchError, StoreError, SyndscrapyError
from syndscrapy.policy.cookies import Cookie
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.extras import how_to_install
from syndscrapy.settings.fleet import POSTGRES_DSN, REDIS_URL
from syndscrapy.store import examine_server

CONNECT_SECONDS = 5
LEAST_FREE_BYTES = 100 * 2**20

_PASSWORD = re.compile(r"://[^/:]*:(.+)@|password\s*=\s*('[^']*'|[^\s&]+)")
_TRIAL = b"<body><script>document.body.append(['it', 'ran'].join(' '))</script>"


@dataclass(frozen=True)
class Check:
    """One thing that `doctor` has examined, and the fix if it does not work."""

    name: str
    #: `unused` is no fault: the part is optional, and nothing that was configured needs it.
    status: Literal["ok", "unused", "failed"]
    detail: str
    fix: str | None = None


def _without_password(error: Exception, address: str) -> str:
    text = str(error)
    for match in _PASSWORD.finditer(address):
        secret = (match[1] or match[2]).strip("'")
        for part in filter(None, (secret, unquote(secret), *re.split("[@/ ]", secret))):
            text = text.replace(part, "***")
    return text.strip().partition("\n")[0][:300] or type(error).__name__


def check_state_directory(directory: Path) -> Check:
    name, fix = "state directory", "choose another with --state-dir or SYNDSCRAPY_STATE_DIR"
    nearest = next(each for each in (directory, *directory.absolute().parents) if os.path.lexists(each))
    try:
        with tempfile.TemporaryFile(dir=nearest):
            free = shutil.disk_usage(nearest).free
    except OSError as error:
        return Check(name, "failed", f"cannot write in {nearest}: {error.strerror}", f"make it writable, or {fix}")
    if free < LEAST_FREE_BYTES:
        return Check(name, "failed", f"{directory} has only {free / 2**20:.0f} MiB free", f"make room, or {fix}")
    verb = "is writable" if nearest == directory else "can be created"
    return Check(name, "ok", f"{directory} {verb}, with {free / 2**30:.1f} GiB free")


async def _no_connection(host: str, port: int) -> Stream:
    raise FetchError("the trial page has no network")


async def _no_frame(url: str) -> None:
    return None


async def _no_cookies(url: str) -> Sequence[Cookie]:
    return ()


async def check_browser(config: CrawlConfig) -> Check:
    job = RenderJob(
        url="http://localhost/",
        document=Frame(200, [("Content-Type", "text/html")], _TRIAL),
        user_agent=config.user_agent,
        accept_language="en",
        connect=_no_connection,
        fetch_frame=_no_frame,
        cookies_for=_no_cookies,
    )
    try:
        renderer = load_renderer(config)
        try:
            if "it ran" not in (await renderer.render(job)).html:
                raise FetchError("the browser ran no script")
        finally:
            await renderer.close()
    except SyndscrapyError as error:
        problem, _, fix = str(error).partition("; ")
        is_wanted = config.rendering != "never" or config.browser_path or config.browser_no_sandbox
        return Check("browser", "failed" if is_wanted else "unused", problem, fix or "try another with --browser-path")
    sandbox = "without its sandbox" if config.browser_no_sandbox else "in its sandbox"
    return Check("browser", "ok", f"it rendered a trial page {sandbox}")


async def check_server(name: Literal["Redis", "PostgreSQL"]) -> Check:
    variable, partner, example = (
        (REDIS_URL, POSTGRES_DSN, "redis://:PASSWORD@HOST:6379/0")
        if name == "Redis"
        else (POSTGRES_DSN, REDIS_URL, "postgresql://USER:PASSWORD@HOST/DATABASE")
    )
    if not (address := os.environ.get(variable)):
        if os.environ.get(partner):
            return Check(name, "failed", f"{partner} is set, and a fleet needs both", f"set {variable}={example}")
        return Check(name, "unused", f"only a fleet needs it, and {variable} is not set")
    try:
        version = await asyncio.wait_for(examine_server(name, address), CONNECT_SECONDS)
        return Check(name, "ok", f"version {version} answers")
    except StoreError as error:
        return Check(name, "failed", *str(error).split("; ", 1))
    except ImportError:
        return Check(name, "failed", "its client is not installed", how_to_install("server"))
    except Exception as error:  # each client has its own kinds, and raises others for a malformed address
        problem = f"no answer in {CONNECT_SECONDS} s" if isinstance(error, TimeoutError) else None
        fix = f"start {name}, or correct {variable}, which looks like {example}"
        return Check(name, "failed", problem or _without_password(error, address), fix)


async def examine(config: CrawlConfig, state_dir: Path) -> list[Check]:
    """The browser comes after the servers, as starting it could make them seem slow."""
    servers = [await check_server("Redis"), await check_server("PostgreSQL")]
    return [await check_browser(config), *servers, check_state_directory(state_dir)]
