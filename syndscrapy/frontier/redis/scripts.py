"""Running the scripts in lua/. Each is one atomic step, on Redis's clock."""

import json
from functools import cache
from importlib import resources
from typing import Any

from syndscrapy.store.postgres.redis_migrations import MIGRATIONS, migrate
from syndscrapy.store.postgres.servers import Servers


@cache
def _source(*parts: str) -> str:
    folder = resources.files(__package__).joinpath("lua")
    return "".join(folder.joinpath(f"{part}.lua").read_text("utf-8") for part in parts)


def run_script(servers: Servers, *parts: str, **call: Any) -> Any:
    """Arguments that are None are left out."""
    script = servers.script(_source("common", *parts))
    call["now"] = servers.clock and servers.clock()
    argument = json.dumps({key: value for key, value in call.items() if value is not None}, separators=(",", ":"))
    with servers.redis() as client:
        while (reply := script(args=[argument, len(MIGRATIONS)])) == b"OTHER FORMAT":
            migrate(client)
    return json.loads(reply) if reply else None
