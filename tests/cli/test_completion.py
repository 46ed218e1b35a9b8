import os
import shlex
import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from syndscrapy.cli.group import INDEX, group


def offered(line):
    *words, last = line.split(" ")
    items = ShellComplete(group, {}, "syndscrapy", "").get_completions(words, last)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


@pytest.fixture(autouse=True)
def _crawls(tmp_path):
    for name in (".syndscrapy/docs", ".syndscrapy/shop", "kept/store"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.sqlite3").touch()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", ["recrawl", "report", "resume"]),
        ("--ve", ["--version"]),
        ("crawl --max-p", ["--max-pages"]),
        ("crawl --scope s", ["same-domain", "subdomains"]),
        ("scrape --header-profile ", ["chrome", "firefox", "safari"]),
        ("export docs --format j", ["jsonl", "json"]),
        ("search --provider se", ["searxng", "serper"]),
        ("completion z", ["zsh"]),
        ("crawl -o ", ["<file>"]),
        ("crawl --cookies-file ", ["<file>"]),
        ("--state-dir ", ["<dir>"]),
        ("status ", ["docs", "shop"]),
        ("resume s", ["shop"]),
        ("crawl --crawl-id d", ["docs"]),
        ("explain docs ", []),
        ("status --state-dir kept s", ["store"]),
        ("--state-dir kept status s", ["store"]),
        ("status --state-dir missing ", []),
        ("nonsense x", []),
    ],
)
def test_it_completes(line, expected):
    assert offered(line) == expected


@pytest.mark.parametrize("names", [["REDIS_URL"], ["REDIS_URL", "POSTGRES_DSN"]])
def test_local_crawls_are_not_offered_for_a_fleet(names, monkeypatch):
    for name in names:
        monkeypatch.setenv(f"SYNDSCRAPY_{name}", "unused")
    assert offered("status ") == []


def test_each_command_in_the_index_loads():
    assert [command.name for command in group.commands.values()] == sorted(INDEX)


@pytest.mark.parametrize("name", ["zsh", "fish"])
def test_it_prints_a_script_for_the_shell(name, shell):
    assert f"_SYNDSCRAPY_COMPLETE={name}_complete" in shell("completion", name).stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("status s", "shop"),
        ("crawl --scope = pre", "prefix"),  # how bash splits --scope=pre
        ("crawl --proxy-mode =", "direct required auto"),
        ("status --state-dir = kept s", "store"),
    ],
)
def test_the_script_works_in_bash(tmp_path, words, expected):
    program = tmp_path / "syndscrapy"
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m syndscrapy "$@"\n')
    program.chmod(0o755)
    script = f"""
        eval "$(syndscrapy completion bash)"
        COMP_WORDS=(syndscrapy {words}) COMP_CWORD={len(words.split())}
        $(complete -p syndscrapy | grep -o '_[a-z_]*') syndscrapy
        echo "${{COMPREPLY[@]}}"
    """
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True, timeout=100) == f"{expected}\n"
