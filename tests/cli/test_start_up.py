import os
import signal
import subprocess
import sys

import pytest
from web import ladder

HEAVY = {"scrapy", "twisted", "pydantic", "aiohttp", "selectolax", "lxml", "rich", "psycopg", "redis", "fastapi"}

#: Runs the command line, and presses Ctrl-C while a module loads, at a point where Python ignores exceptions.
INTERRUPTED = """
import os, signal, sys

class Key:
    def __del__(self):
        os.kill(os.getpid(), signal.SIGINT)
        for _ in range(1000):
            pass

module = sys.argv.pop(1)
sys.addaudithook(lambda event, details: event == "import" and details[0] == module and Key())
from syndscrapy.cli import main
main()
"""


def imported(shell, *arguments):
    done = shell(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    lines = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "click" in packages
    return packages


def test_help_and_status_load_no_heavy_library(crawl, shell, site):
    crawl(site(ladder(1)) / "")
    assert imported(shell, "--help") & {*HEAVY, "asyncio", "sqlite3"} == set()
    assert imported(shell, "crawl", "--help") & {*HEAVY, "asyncio", "sqlite3"} == {"pydantic"}
    assert imported(shell, "status", "t") & HEAVY == set()


def test_a_scrape_loads_nothing_that_only_other_jobs_need(shell, site):
    others = {"itemadapter", "rich", "extruct", "mdka", "warcio", "yaml", "playwright", "psycopg", "redis", "fastapi"}
    assert imported(shell, "scrape", site(ladder(1)) / "") & others == set()


@pytest.mark.parametrize("module", ["click", "pydantic", "scrapy"])
def test_ctrl_c_during_an_import_is_one_line(module, site, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, module, "crawl", site(ladder(1)) / ""],
        capture_output=True,
        text=True,
        timeout=100,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "Interrupted.\n")
    assert list(tmp_path.iterdir()) == []
