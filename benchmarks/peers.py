"""The crawlers that syndscrapy is compared with, each in a virtual environment of its own."""

import subprocess
import sys
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measuring import CONNECTIONS, HERE

#: As the peer's documentation advises, and the fastest set-up that was found for it.
USUAL, TUNED = "usual", "tuned"
FLOOR = "aiohttp + selectolax"


def plain_scrapy(seed: str, *settings: str, set_up: str = TUNED, python: str = sys.executable) -> list[str]:
    limits = [f"CONCURRENT_REQUESTS={CONNECTIONS}", f"CONCURRENT_REQUESTS_PER_DOMAIN={CONNECTIONS}"]
    command = [python, "-m", "scrapy", "runspider", str(HERE / "plain_spider.py")]
    command += ["-a", f"seed={seed}", "-a", f"set_up={set_up}"]
    return [*command, "-O", "pages.jsonl", *(f"--set={setting}" for setting in (*limits, *settings))]


def _script(name: str, seed: str, *, set_up: str, python: str) -> list[str]:
    return [python, str(HERE / name), seed, str(CONNECTIONS), set_up]


class Peer(NamedTuple):
    folder: str
    requirements: tuple[str, ...]
    #: Takes the seed, `set_up` and `python`. The command writes each page's URL and title to pages.jsonl.
    command: Callable[..., list[str]]


PEERS = {
    "Scrapy": Peer("scrapy", ("scrapy==2.19.0",), plain_scrapy),
    "Crawlee": Peer("crawlee", ("crawlee[parsel]==1.11.0", "selectolax==1.0.2"), partial(_script, "peer_crawlee.py")),
    "crawlberg": Peer("crawlberg", ("crawlberg==1.12.0",), partial(_script, "peer_crawlberg.py")),
    FLOOR: Peer("floor", ("aiohttp==3.14.5", "selectolax==1.0.2"), partial(_script, "peer_floor.py")),
}


def _installed(peer: Peer, environments: Path) -> str:
    """The peer's Python. Its environment is made again only if it is unfinished or the requirements have changed."""
    folder = environments.resolve() / peer.folder
    python, record, wanted = str(folder / "bin/python"), folder / "requirements.txt", "\n".join(peer.requirements)
    if not record.exists() or record.read_text() != wanted:
        print(f"Installing {' '.join(peer.requirements)} into {folder}", file=sys.stderr)
        venv.create(folder, symlinks=True, with_pip=True)
        pip = [python, "-m", "pip", "install", "--quiet", "--compile", "--disable-pip-version-check"]
        if subprocess.run([*pip, *peer.requirements]).returncode:
            sys.exit(f"{peer.requirements[0]} could not be installed")
        record.write_text(wanted)
    return python


def peer_commands(seed: str, environments: Path) -> dict[str, list[str]]:
    commands = {}
    for name, peer in PEERS.items():
        command = partial(peer.command, seed, python=_installed(peer, environments))
        commands[name] = command(set_up=USUAL)
        if name != FLOOR:
            commands[f"{name}, {TUNED}"] = command(set_up=TUNED)
    return commands
