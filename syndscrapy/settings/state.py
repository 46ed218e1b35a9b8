"""Where local crawls are kept."""

import os
from pathlib import Path

DEFAULT_STATE_DIR = ".syndscrapy"


def state_directory(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("SYNDSCRAPY_STATE_DIR") or DEFAULT_STATE_DIR).expanduser()
