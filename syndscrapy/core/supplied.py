"""The user's cookie and proxy files. Each is read once, and what it holds is stored with the crawl."""

import logging
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.urls import digest
from syndscrapy.records import to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note
from syndscrapy.store.notes import SUPPLIED_COOKIES, SUPPLIED_MARK, SUPPLIED_PROXIES

MAX_FILE_BYTES = 64 * 2**20

logger = logging.getLogger("syndscrapy")


def check_login(config: CrawlConfig) -> None:
    if config.login and not config.login_url:
        raise OptionError("login", "needs --login-url, the page that has the form")
    if config.login_url and not config.login:
        raise OptionError("login_url", "needs the form's values, as in --login user=ann --login password=env:VAR")
    if config.login_url and not config.site_cookies:
        raise OptionError("login_url", "needs the site's cookies, which --no-site-cookies drops")


def read_supplied(config: CrawlConfig, stored: Collection[str] = ()) -> list[Note]:
    """Notes of the kind `supplied`, from the files that `config` names, except for the options already `stored`."""
    if config.proxy_mode == "required" and not (config.proxy or config.proxy_file):
        raise OptionError("proxy_mode", "'required' needs a proxy; give one with --proxy or --proxy-file")
    check_login(config)
    notes = []
    if config.proxy_file and "proxy_file" not in stored:
        from syndscrapy.inputs.proxy_file import read_proxy_file

        notes.append(SUPPLIED_PROXIES.note("proxies", _read("proxy_file", config.proxy_file, read_proxy_file)))
    if config.cookies_file and "cookies_file" not in stored:
        cookies = _read("cookies_file", config.cookies_file, _live_cookies)
        notes += [
            SUPPLIED_COOKIES.note("cookies", cookies),
            SUPPLIED_MARK.note("cookie_mark", digest(to_json(cookies)).hex()),
        ]
    return notes


def _read(option: str, path: str, parse: Callable[[bytes], list[Any]]) -> list[Any]:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return parse(data)
    except (OSError, RuntimeError, ValueError) as error:
        shown = "that file" if "@" in path or "=" in path else path  # it may be a secret, given to the wrong flag
        raise OptionError(option, f"cannot read {shown}: {getattr(error, 'strerror', error)}") from None
    except UsageError as error:
        raise OptionError(option, f"{path}: {error}") from None


def _live_cookies(data: bytes) -> list[dict[str, Any]]:
    from syndscrapy.inputs.cookie_file import read_cookie_file

    cookies, now = read_cookie_file(data), time.time()
    if not (live := [vars(cookie) for cookie in cookies if not cookie.is_expired(now)]):
        raise UsageError("every cookie in it has expired; export them again")
    if len(live) < len(cookies):
        logger.warning("%d of the %d cookies in --cookies-file have expired", len(cookies) - len(live), len(cookies))
    return live
