"""The options with which a server or a worker runs a stored crawl."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from syndscrapy.errors import OptionError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.runtime.operations.opening import adapter_defaults
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import Store
from syndscrapy.store.notes import SUPPLIED_PROXIES

#: The submitter read these files, and stored what they held with the crawl.
_SUPPLIED = ("cookies_file", "proxy_file")
#: Only someone with the store itself can have put `env:` into these, as a server refuses it from its callers.
#: Stored receivers have likewise passed the check on callers, or come from the operator's own shell.
_TRUSTED = (*_SUPPLIED, "notify", "allow_notify", "steps", "login", "login_url")


@lru_cache(maxsize=256)
def _within(ceiling: Ceiling, requested: str) -> dict[str, Any]:
    """Remembered, as each check of a watch asks several times."""
    return ceiling.apply(json.loads(requested))


async def effective_options(
    ceiling: Ceiling, adapter: Adapter, store: Store, stored: Mapping[str, Any]
) -> dict[str, Any]:
    """Raises `OptionError` for a crawl beyond the ceiling."""
    requested = {name: value for name, value in stored.items() if name not in _TRUSTED}
    options = adapter_defaults(adapter) | _within(ceiling, json.dumps(requested))
    if stored.get("proxy_file"):
        try:
            ceiling.check_proxies(await SUPPLIED_PROXIES.get(store, "proxies") or ())
        except OptionError as error:
            raise OptionError("proxy_file", error.problem) from None
    return options | {name: stored[name] for name in _TRUSTED if name in stored}
