"""What can be checked of the docs without running anything. tests/docs/test_manual.py runs their examples."""

import json
import pkgutil
import re
import runpy
import shlex
import tomllib

import click
import pytest
import yaml
from manual import FENCED, MANUAL, NOT_RUN, PAGES, ROOT, blocks_of, each_of, prose_of

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.cli.group import group
from syndscrapy.store.postgres import migrations as postgres_migrations
from syndscrapy.store.postgres import redis_migrations
from syndscrapy.store.sqlite import migrations as sqlite_migrations

_CONTEXT = click.Context(group)
COMMANDS = {name: group.get_command(_CONTEXT, name) for name in group.list_commands(_CONTEXT)}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def flags_of(*chosen):
    return {flag for each in chosen for p in each.params for flag in p.opts + p.secondary_opts} | {"--help"}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))


def code_in(text):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", text)]


def commands_in(page):
    return [command for block in blocks_of(page) for command in block.commands]


def table_under(heading, name):
    section = prose_of(ROOT / name).partition(f"# {heading}\n")[2].partition("\n#")[0]
    return [row.split(" | ") for row in re.findall(r"(?m)^\| (.*) \|$", section)[1:]]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["options.md", "commands.md", "records.md", "api.md"])
def test_the_generated_pages_are_current(name):
    page, script = ROOT / "docs/reference" / name, runpy.run_path(str(ROOT / "scripts/write_reference.py"))
    assert page.read_text(encoding="utf-8") == script["PAGES"][page](), "run scripts/write_reference.py"


def test_the_guides_are_short_and_start_with_a_command():
    guides = [page.read_text("utf-8") for page in (ROOT / "docs/guides").glob("*.md")]
    assert 0 < sum(len(guide.split()) for guide in guides) <= 11_000
    assert all(re.match(r"# .*\n\n```sh\n", guide) for guide in guides)


def test_every_command_is_documented():
    rows = table_under("Each command", "docs/reference/commands.md")
    assert {code.split()[0] for row in rows for code in code_in(row[0])} == set(COMMANDS)


@pytest.mark.parametrize(**each_of(MANUAL))
def test_flags_exist_and_belong_to_their_commands(page):
    assert flags_in(prose_of(page)) <= flags_of(group, *COMMANDS.values()) | {"--no-"}
    for code in code_in(prose_of(page)):
        first, *rest = code.removeprefix("syndscrapy ").split()
        if first in COMMANDS:
            assert flags_in(" ".join(rest)) <= flags_of(COMMANDS[first]), code
        else:
            assert not re.match(r"syndscrapy \w", code), f"{first} is no command"


@pytest.mark.parametrize(**each_of(MANUAL))
def test_command_lines_parse_even_if_they_are_not_run(page):
    for line in commands_in(page):
        if match := re.match(r"(?:syndscrapy|docker compose run .*? worker) (.*?)(?: [|>] .*)?$", line):
            name, *arguments = shlex.split(match[1])
            COMMANDS[name].make_context(name, arguments)
        elif line.startswith("deploy/local-fleet"):
            COMMANDS["worker"].make_context("worker", shlex.split(line)[3:])


def test_nothing_is_exempt_that_the_manual_does_not_have():
    lines = [line for page in MANUAL for line in commands_in(page)]
    assert [start for start in NOT_RUN if not any(re.match(start, line) for line in lines)] == []


@pytest.mark.parametrize(**each_of(PAGES))
def test_what_a_page_names_exists(page):
    text = page.read_text("utf-8")
    for extras in re.findall(r"pip install .*?\[([\w,]+)\]", text):
        assert set(extras.split(",")) <= set(PROJECT["project"]["optional-dependencies"])
    for path in re.findall(r"(?<![\w/.])(?:syndscrapy|scripts|tests|deploy|examples|benchmarks)/[a-z][\w./-]*\w", text):
        assert (ROOT / path).exists(), path
    for name in re.findall(r"(?<![\w.])syndscrapy(?:\.\w+)+", text):
        pkgutil.resolve_name(name)
    parsers = {"json": json.loads, "yaml": yaml.safe_load, "toml": tomllib.loads}
    for language, source in FENCED.findall(text):
        assert language not in parsers or parsers[language](source)


@pytest.mark.parametrize(**each_of(PAGES))
def test_links_and_anchors_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]+`", "", prose_of(page))):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (path, anchor)


def test_the_readme_links_to_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\(([^)#]+)", prose_of(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_layers_are_those_that_are_enforced():
    layers = PROJECT["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = table_under("Layers", "docs/architecture.md")
    assert [" | ".join(code_in(row[0])) for row in rows] == [layer for layer in layers if layer != "__main__"]


def test_the_format_versions_are_current():
    stated = {row[0]: row[1] for row in table_under("Storage formats", "docs/architecture.md")}
    assert stated["SQLite"] == str(len(sqlite_migrations.MIGRATIONS))
    assert stated["PostgreSQL"] == str(len(postgres_migrations.MIGRATIONS))
    assert stated["Redis"] == str(len(redis_migrations.MIGRATIONS))
    assert stated["Fingerprints"] == str(FINGERPRINT_VERSION)


def test_the_public_names_can_be_imported():
    for module, names in table_under("Python names", "docs/architecture.md"):
        for name in code_in(names):
            assert pkgutil.resolve_name(f"{module.strip('`')}:{name}")
