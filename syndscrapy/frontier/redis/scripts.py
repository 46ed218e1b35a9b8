"""Running the scripts in lua/. Each is one atomic step, on Redis's clock."""

import json
from functools import cache
from hashlib import sha1
from importlib import resources
from typing import Any

from redis.exceptions import NoScriptError

from syndscrapy.store.postgres.servers import REDIS_FORMAT, Servers


@cache
def script_source(*parts: str) -> str:
    folder = resources.files(__package__).joinpath("lua")
    return "".join(folder.joinpath(f"{part}.lua").read_text("utf-8") for part in parts)


@cache
def _name(source: str) -> str:
    return sha1(source.encode(), usedforsecurity=False).hexdigest()


def run_script(servers: Servers, *parts: str, **call: Any) -> Any:
    """Arguments that are None are left out."""
    source = script_source("common", *parts)
    call["now"] = servers.clock and servers.clock()
    argument = json.dumps({key: value for key, value in call.items() if value is not None}, separators=(",", ":"))
    with servers.redis() as client:
        try:
            reply = client.evalsha(_name(source), 0, argument, REDIS_FORMAT)
        except NoScriptError:
            reply = client.eval(source, 0, argument, REDIS_FORMAT)
    return json.loads(reply) if reply else None
