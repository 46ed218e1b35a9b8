"""The manual's pages, the examples on them, and the lines that no test runs."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
#: What a user reads. The commands on the other pages are for developers, and are not run.
MANUAL = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").rglob("*.md") if page.name != "benchmarks.md")]
PAGES = [*MANUAL, ROOT / "docs/benchmarks.md", ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md"]

#: How each shell line that is not run begins, and why. Its commands, flags, files and extras are still checked.
NOT_RUN = {
    r"(pip|apt|playwright) install |scripts/demo": "it installs; see scripts/test-install",
    r"scripts/test": "it is what runs this test",
    r"docker |cp \.env\.example ": "it needs Docker; see scripts/test-deploy",
    r"deploy/local-fleet |source ~/": "it takes fixed ports, and writes in the home folder",
    r"(pg_dump|pg_restore|psql) |redis[( ]": "it is PostgreSQL's or Redis's own",
    r"curl localhost:6800/": "it needs Scrapyd; see tests/docs/test_examples.py",
    r"syndscrapy doctor .*--browser": "it starts Chromium; see tests/browser/test_doctor.py",
}

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    text: str

    @property
    def file(self):
        """A block that begins with a comment such as `# shop.py` is that file."""
        return (match := re.match(r"# (\S+\.\w+)\n", self.text)) and match[1]

    @property
    def commands(self):
        lines = re.sub(r"\\\n\s*", "", self.text).splitlines() if self.language == "sh" else []
        return [command for line in lines if (command := re.sub(r"(^|\s+)# .*", "", line).strip())]


def blocks_of(page):
    return [Block(*parts) for parts in FENCED.findall(page.read_text("utf-8"))]


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def is_run(command):
    return not any(re.match(start, command) for start in NOT_RUN)


def each_of(pages):
    """The arguments for `pytest.mark.parametrize`."""
    return {"argnames": "page", "argvalues": pages, "ids": [page.name for page in pages]}
