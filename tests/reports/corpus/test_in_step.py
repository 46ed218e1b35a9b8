import asyncio
import json
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from web import answer, linking, until

from syndscrapy.errors import OptionError
from syndscrapy.reports.corpus import sync as syncing
from syndscrapy.reports.corpus.chunks import sections
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.output import Output
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import open_catalog

PROSE = "Our workshop has mended old things for forty years, and this page tells how that is done today. "
FOLDER = Path("corpus")


def article(name, words="", footer="one"):
    main = f'<h1>{name}</h1><p>{PROSE}</p><section id="care"><h2>Care</h2><p>{PROSE}{words}</p></section>'
    head = f'<title>{name}</title><meta name="description" content="About {name}">'
    return answer(f"{head}<main>{main}</main><footer>{footer}</footer>")


def on_store(use):
    async def run():
        async with await open_catalog().open("t") as store:
            return await use(store)

    return asyncio.run(run())


def sync():
    report = on_store(lambda store: syncing.sync_folder(store, FOLDER))
    return [[Path(name).stem for name in names] for names in (report.added, report.changed, report.removed)]


def export(format, **more):
    async def run(store):
        exporter = await Exporter.of(store, format, **more)
        return b"".join([chunk async for chunk in exporter.chunks()]).decode(), exporter.next_cursor

    return on_store(run)


def rows(format, **more):
    text, cursor = export(format, **more)
    return [json.loads(line) for line in text.splitlines()], cursor


def files():
    return {file.name: (file.read_text(), file.stat().st_mtime_ns) for file in FOLDER.glob("*/*.md")}


@pytest.fixture
def web(site):
    pages = {f"/{name}": article(name) for name in ("same", "edited", "gone")}
    return site({"/": linking("home", *pages, "/added"), **pages})


def change(web):
    web.pages.update({"/same": article("same", footer="two"), "/edited": article("edited", "Now in copper.")})
    web.pages.update({"/gone": answer(status=410), "/added": article("added")})


def edit(web):
    change(web)
    asyncio.run(recrawl(open_catalog(), "t", {}, force=True))


def test_a_sync_touches_only_its_own_files_that_changed(web, crawl):
    crawl(web / "")
    assert sync() == [["edited", "gone", "index", "same"], [], []] and sync() == [[], [], []]
    (site,) = [each for each in FOLDER.iterdir() if each.is_dir() and each.name != syncing.STATE_FOLDER]
    (site / "added.md").write_text("mine")
    before = files()
    edit(web)
    assert sync() == [["added~2"], ["edited"], ["gone"]]
    assert {name for name, _ in before.items() & files().items()} == {"added.md", "index.md", "same.md"}
    assert "gone.md" not in (index := (FOLDER / "llms.txt").read_text()) and "added~2.md" in index

    (site / "same.md").unlink()
    (site / "index.md").write_text("mine too")
    assert sync() == [["index~2", "same"], [], []] and (site / "index.md").read_text() == "mine too"
    shutil.rmtree(FOLDER / syncing.STATE_FOLDER)  # as in a fresh clone
    assert sync() == [[], [], []]


def test_a_large_folder_gets_a_deleted_file_back(web, crawl, monkeypatch):
    monkeypatch.setattr(syncing, "MAX_INSPECTED", 1)
    crawl(web / "")
    sync()
    next(FOLDER.glob("*/same.md")).unlink()
    assert sync() == [["same"], [], []]


def test_a_sync_takes_over_a_plain_export(web, crawl):
    crawl(web / "")

    async def save(store):
        await (await Exporter.of(store, "markdown")).save(Output.to("corpus/"))

    on_store(save)
    index = (FOLDER / "llms.txt").read_text()
    assert sync() == [[], [], []] and (FOLDER / "llms.txt").read_text() == index
    edit(web)
    assert sync() == [["added"], ["edited"], ["gone"]]


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_the_sync_after_a_broken_one_finishes_and_reports_all(web, crawl, monkeypatch, writes):
    crawl(web / "")
    sync()
    edit(web)
    replace, left = syncing._Sync._replace, iter(range(writes, -1, -1))

    def dying(*arguments):
        replace(*arguments)
        if not next(left):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(syncing._Sync, "_replace", dying)
        sync()
    assert sync() == [["added"], ["edited"], ["gone"]] and sync() == [[], [], []]
    assert sorted(files()) == ["added.md", "edited.md", "index.md", "same.md"] and "copper" in files()["edited.md"][0]


def test_since_gives_what_a_resume_and_rechecks_brought(web, crawl):
    def news(since):
        found, cursor = rows("jsonl", since=since)
        return {row["url"].rpartition("/")[2]: row["change"] for row in found}, cursor

    crawl(web / "", max_pages=1)
    first, cursor = news("start")
    assert first == {"": "new"}
    crawl.resume(max_pages=100)
    resumed, later = news(cursor)
    assert resumed == {"same": "new", "edited": "new", "gone": "new"} and news(later)[0] == {}
    edit(web)
    changed, last = news(later)
    assert changed == news("0")[0] == {"added": "new", "edited": "semantic_changed", "gone": "gone"}
    assert news(last)[0] == {} and news(cursor)[0]["same"] == "new"
    for bad in ({"since": "yesterday"}, {"since": "0-0-1"}, {"since": "0", "items": True}):
        with pytest.raises(OptionError, match="since"):
            export("jsonl", **bad)


def test_a_chunk_keeps_its_id_while_it_keeps_its_text(web, crawl):
    crawl(web / "")
    before, cursor = rows("chunks", since="start")
    top, care = (chunk for chunk in before if chunk["url"] == web / "edited")
    assert (top["anchor"], care["anchor"], care["headings"]) == (None, "care", ["edited", "Care"])
    assert len({chunk["id"] for chunk in before}) == len(before) == len(rows("chunks")[0])
    edit(web)
    after, _ = rows("chunks", since=cursor)
    new_top, new_care = (chunk for chunk in after if chunk["url"] == web / "edited")
    assert (new_top["id"] == top["id"], new_care["id"] == care["id"]) == (True, False)
    assert [row["source_url"] for row in after if row["change"] == "gone"] == [web / "gone"]


def test_code_blocks_and_rows_are_never_cut_and_no_text_is_lost():
    chance = random.Random(5)
    code, head = "```\n# no heading\n\n" + "x = 1\n" * 40 + "```", "| a | b |\n|---|---|"
    listed = "- one\n\n" + "".join(f"  {line}\n" for line in code.splitlines()) + "- two"
    table = [f"| row {n} | {'cell ' * n}|" for n in range(30)]
    for _ in range(40):
        blocks = [code, listed, "\n".join([head, *table]), PROSE * 9, "字" * 500, "## Two *words*", "### Three"]
        chance.shuffle(blocks)
        found = list(sections("\n\n".join(["# One", *blocks, "End."]), size := chance.randrange(100, 900)))
        texts = [text for section in found for text in section.texts]
        assert any(code in text for text in texts) and all(text.count("```") % 2 == 0 for text in texts)
        assert all(any(row in text and head in text for text in texts) for row in table)
        assert all(len(text) <= size for text in texts if "```" not in text and "|" not in text)
        assert ("".join(texts).count("字"), "".join(texts).count("workshop")) == (500, 9)
        assert ["One", "Two words"] in [section.headings for section in found]


def test_llms_files(web, crawl):
    crawl(web / "")
    assert (Output.to("llms.txt").format, Output.to("site/llms-full.txt").format) == ("llms", "llms-full")
    listed, full = export("llms")[0], export("llms-full")[0]
    assert listed.startswith("# home\n\n## ") and f"- [same]({web / 'same'}): About same\n" in listed
    assert f"Source: <{web / 'same'}>\n\n# same\n\n{PROSE.strip()}" in full


@pytest.mark.parametrize("use", ["replacing(out) as file: file.write(b'x')", "partial_of(out) as made: made.mkdir()"])
def test_a_killed_export_leaves_nothing(use):
    imports = "import os, pathlib; from syndscrapy.reports.exports.partial import *; out = pathlib.Path('out')"
    killed = subprocess.run([sys.executable, "-c", f"{imports}\nwith {use}; os.kill(os.getpid(), 9)"])
    assert killed.returncode == -signal.SIGKILL
    until(lambda: not list(Path().iterdir()))


@pytest.mark.parametrize(
    ("header", "meta", "is_listed"),
    [
        ("googlebot: noindex", "", False),
        ("otherbot: nofollow, noindex", "", True),
        ("otherbot: nofollow, bingbot: none", "", False),
        ("max-image-preview: none", '<meta name="googlebot-news" content="noindex">', True),
        ("all", '<meta name="GoogleBot" content="nofollow, noindex">', False),
    ],
)
def test_noindex_for_one_crawler_in_the_sitemap(site, crawl, header, meta, is_listed):
    crawl(site({"/": answer(f"{meta}<p>{PROSE}", X_Robots_Tag=header)}) / "")
    assert ("<loc>" in export("sitemap")[0]) == is_listed


def test_a_warc_has_the_header_bytes_that_were_sent(site, crawl):
    sent = 'attachment; filename="日本.html"'.encode()
    crawl(site({"/": answer("<p>x", Content_Disposition=sent.decode("latin-1"))}) / "")
    assert f"Content-Disposition: {sent.decode()}\r\n" in export("warc")[0]


def test_the_example_embeds_only_what_changed(web, shell):
    def run():
        return shell(Path(__file__).parents[3] / "examples/keep_index.py", web / "", module=None).stdout

    assert run() == "7 chunks added, 0 removed\n"
    change(web)
    assert run() == "3 chunks added, 3 removed\n"
    with closing(sqlite3.connect("index.db")) as index:
        stored = dict(index.execute("SELECT id, text FROM chunks"))
    crawler = ResumableCrawler()
    assert asyncio.run(crawler.export("index", "all.jsonl", format="chunks")) is None
    assert stored == {row["id"]: row["text"] for row in map(json.loads, Path("all.jsonl").read_text().splitlines())}
    assert [hit.url for hit in asyncio.run(crawler.find("index", "copper"))] == [web / "edited"]
    assert len(asyncio.run(crawler.sync("index", FOLDER)).added) == 4


def test_a_sites_build_date_is_no_change_but_another_date_is(site, crawl):
    def edition(built, due):
        footer = f"Last updated on {built}."
        return {"/a": article("a", f"Date: {built}", footer), "/b": article("b", f"Due: {due}", footer)}

    web = site({"/": linking("home", "/a", "/b"), **edition("May 12, 2026", "June 1, 2026")})
    crawl(web / "")
    sync()
    web.pages.update(edition("October 07, 2026", "October 07, 2026"))
    asyncio.run(recrawl(open_catalog(), "t", {}, force=True))
    assert sync() == [[], ["b"], []]


def test_a_forgotten_page_leaves_the_folder_the_updates_and_the_index(web, crawl):
    crawl(web / "")
    crawler, (_, cursor) = ResumableCrawler(), rows("jsonl", since="start")
    assert sync() and asyncio.run(crawler.find("t", "edited workshop"))
    asyncio.run(crawler.forget("t", "/edited"))
    found, cursor = rows("jsonl", since=cursor)
    assert [(row["url"], row["change"]) for row in found] == [(web / "edited", "gone")]
    assert rows("jsonl", since=cursor)[0] == [] and sync() == [[], [], ["edited"]]
    assert asyncio.run(crawler.find("t", "edited workshop")) == []


def test_since_gives_a_page_that_moved_with_the_same_bytes(web, crawl):
    crawl(web / "")
    _, cursor = rows("jsonl", since="start")
    web.pages["/moved"] = web.pages["/same"]
    web.pages["/same"] = answer("", status=301, Location="/moved")
    asyncio.run(recrawl(open_catalog(), "t", {}, force=True))
    (row,), cursor = rows("jsonl", since=cursor)
    assert (row["url"], row["final_url"], row["change"]) == (web / "same", web / "moved", "semantic_changed")
    assert rows("jsonl", since=cursor)[0] == []
