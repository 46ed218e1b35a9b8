import shutil
from contextlib import suppress
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _chromium(_confined, monkeypatch):
    assert shutil.which("chromium"), "these tests need Debian's chromium, which scripts/test installs"
    monkeypatch.setenv("SYNDSCRAPY_BROWSER_PATH", "chromium")
    monkeypatch.setenv("SYNDSCRAPY_BROWSER_NO_SANDBOX", "true")  # containers rarely allow one
    monkeypatch.setenv("SYNDSCRAPY_RETRIES", "0")


@pytest.fixture
def browsers(tmp_path):
    """Gives the command line of each live browser or driver process that this test has started, by its ID."""

    def running():
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink() == tmp_path:
                    found[int(process.name)] = (process / "cmdline").read_text()
        return {pid: line for pid, line in found.items() if "/chromium/" in line or "run-driver" in line}

    return running
