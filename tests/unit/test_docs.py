import re
import runpy
from pathlib import Path

from syndscrapy.cli import commands

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_option_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_options.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["render"](), "run scripts/write_options.py"


def test_every_command_is_documented():
    manual = (ROOT / "docs/crawling.md").read_text(encoding="utf-8")
    first_cells = "".join(re.findall(r"^\|[^|]*", manual.split("\n## ")[1], re.MULTILINE))
    assert set(re.findall(r"`([a-z]+)[` ]", first_cells)) == set(commands.commands)


def test_every_flag_in_the_manual_exists():
    flags = {"--no-"} | {
        flag for each in commands.commands.values() for p in each.params for flag in p.opts + p.secondary_opts
    }
    for page in PAGES:
        if page.name != "benchmarks.md":
            text = re.sub(r"(?m)^docker .*", "", page.read_text(encoding="utf-8"))
            assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) <= flags, page.name


def test_every_link_in_the_manual_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
