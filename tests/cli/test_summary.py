import asyncio
from dataclasses import replace

from syndscrapy.cli.summary import listed_state, next_command, status_lines, watch_heading
from syndscrapy.records import Stats
from syndscrapy.runtime.operations.watches import add_watch
from syndscrapy.store import open_catalog


def test_a_watch_waits_and_then_watches():
    added = asyncio.run(add_watch(open_catalog(), "http://127.0.0.1/lamp", {"only_network": ["127.0.0.0/8"]}))
    assert (added.state, listed_state(added)) == ("active", "waiting")
    checked = replace(added, state="completed", stats=Stats(done=1))
    assert (listed_state(checked), next_command(checked, None)) == ("watching", "Next: syndscrapy watch")
    assert listed_state(replace(checked, failing=1)) == "failing"
    assert listed_state(replace(checked, is_watch=False)) == "completed"


def test_the_status_of_a_watch_says_what_it_waits_for(shell):
    added = asyncio.run(add_watch(open_catalog(), "http://127.0.0.1/lamp", {"only_network": ["127.0.0.0/8"]}, "t"))
    first, *_, last = shell("status", "t").stdout.splitlines()
    assert (first.partition(":")[0], last) == ("Watch t is waiting for its first check", "Next: syndscrapy watch")
    checked = replace(added, state="completed", stats=Stats(done=1))
    assert next(status_lines(checked)).startswith("Watch t is waiting for its next check: ")
    assert watch_heading(replace(checked, failing=1)) == "Watch t is failing"
    assert watch_heading(replace(checked, state="paused")) == "Watch t is paused"


def test_an_import_counts_the_watches_that_would_tell_nobody(shell, tmp_path):
    for name, flags in (("a", ()), ("b", ("--webhook", "http://127.0.0.1/hook"))):
        (file := tmp_path / "urls.yaml").write_text(f"url: http://127.0.0.1/{name}\n")
        assert ("With no receiver: 1." in shell("import", file, *flags).stderr) == (not flags)
