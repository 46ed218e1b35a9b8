"""The durable truth about each crawl."""

import os

from syndscrapy.settings.sources import state_directory
from syndscrapy.store.base import Catalog
from syndscrapy.store.sqlite_catalog import SqliteCatalog


def open_catalog(state_dir: str | os.PathLike[str] | None = None) -> Catalog:
    return SqliteCatalog(state_directory(state_dir))
