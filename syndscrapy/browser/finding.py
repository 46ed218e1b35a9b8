"""Finding Playwright and a browser, without starting either."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from syndscrapy.errors import BrowserError
from syndscrapy.settings.extras import how_to_install

_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def find_browser(given: str | None) -> str | None:
    """The program to start. None leaves the choice to Playwright, which may have downloaded one."""
    if not (find_spec("playwright") and find_spec("scrapy_playwright")):
        raise BrowserError(f"rendering needs Playwright and scrapy-playwright; {how_to_install('browser')}")
    if not given:
        return next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not (found := shutil.which(Path(given).expanduser())):
        raise BrowserError(f"--browser-path {given} is not a program that can be run; name Chromium or Chrome there")
    return str(Path(found).absolute())
