"""What the rules for applications cost on static sites, and whether those sites stay whole.

Each folder is crawled in this process, with a CPU timer around each entry to those rules. That share is steadier than
the difference between two runs. It is then crawled with the rules turned off, and the records are compared.
"""

import argparse
import inspect
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from functools import wraps
from pathlib import Path
from typing import Any

from measuring import CONNECTIONS, served

import syndscrapy
from syndscrapy.core import analysis
from syndscrapy.frontier import settling
from syndscrapy.frontier.copies import Copies
from syndscrapy.hosts.views import ViewRecord
from syndscrapy.middlewares.actions import ActionMiddleware
from syndscrapy.middlewares.session import SessionMiddleware
from syndscrapy.pipelines.actions import ActionPipeline

MOST_ADDED = 0.10
ENTRIES = [
    *((analysis, "read_hints"), (analysis, "says_not_found"), (settling, "content_number"), (Copies, "marked")),
    *((ActionMiddleware, "process_request"), (SessionMiddleware, "process_response")),
    *((ActionPipeline, "process_item"), (ViewRecord, "observe"), (ViewRecord, "check")),
]
spent = Counter[str]()


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    """On a local store the coroutines never wait, so no other task runs while their timer does."""

    @wraps(function)
    def plain(*arguments: Any, **options: Any) -> Any:
        start = time.thread_time_ns()
        try:
            return function(*arguments, **options)
        finally:
            spent[function.__qualname__] += time.thread_time_ns() - start

    @wraps(function)
    async def awaited(*arguments: Any, **options: Any) -> Any:
        start = time.thread_time_ns()
        try:
            return await function(*arguments, **options)
        finally:
            spent[function.__qualname__] += time.thread_time_ns() - start

    return awaited if inspect.iscoroutinefunction(function) else plain


def crawled(seed: str, **options: Any) -> list[syndscrapy.Page]:
    limits = {"delay": 0, "concurrency": CONNECTIONS, "per_host_concurrency": CONNECTIONS}
    network = {"allow_network": ["127.0.0.0/8"], "only_network": ["127.0.0.0/8"]}
    return list(syndscrapy.crawl(seed, **limits, **network, **options).pages)


def holds(folder: Path) -> bool:
    with served(folder) as origin:
        spent.clear()
        start = time.process_time_ns()
        pages = crawled(f"{origin}/index.html")
        total, parts = time.process_time_ns() - start, spent.copy()
        unruled = crawled(f"{origin}/index.html", follow_actions=True, follow_traps=True)
    lost = {page.url for page in unruled} - {page.url for page in pages}
    added = parts.total() / (total - parts.total())
    soft_404s, copies = [page.url for page in pages if page.soft_404], sum(bool(page.duplicate_of) for page in pages)
    print(f"{folder}: {len(pages):,} records, {len(lost)} lost, {len(soft_404s)} soft 404s, {copies} copies")
    print(f"  {added:.1%} more CPU: " + ", ".join(f"{name} {ns / total:.1%}" for name, ns in parts.most_common(4)))
    for url in [*lost, *soft_404s][:10]:
        print(f"  {url}")
    return added <= MOST_ADDED and not lost and not soft_404s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds a site, with an index.html")
    folders = [folder.resolve() for folder in parser.parse_args().folders]
    for owner, name in ENTRIES:
        setattr(owner, name, timed(getattr(owner, name)))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        results = [holds(folder) for folder in folders]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
