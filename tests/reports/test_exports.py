import asyncio
import csv
import gc
import gzip
import json
import os
import random
import re
from xml.etree import ElementTree

import pytest
import yaml
from warcio.archiveiterator import ArchiveIterator
from web import answer, ladder, linking, moved

from syndscrapy.errors import OptionError, OutputError, StateError
from syndscrapy.extract.content.boxes import Box
from syndscrapy.reports.exports import corpus, sitemap
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.formats import ExportCounts
from syndscrapy.reports.exports.output import Output
from syndscrapy.reports.exports.table import csv_chunks
from syndscrapy.store import open_catalog


def export(target, format=None, items=False, **options):
    async def run():
        output = Output.to(target, format)
        async with await open_catalog().open("t") as store:
            exporter = await Exporter.of(store, output.format, options, items=items)
            await exporter.save(output)
            return exporter

    return asyncio.run(run())


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def locations(data):
    return [node.text for node in ElementTree.fromstring(data).iterfind(".//{*}loc")]


def test_csv_has_a_row_for_each_container_and_a_column_for_each_field(crawl, site, tmp_path):
    cards = '<p><b>=1+1</b><i>-3</i></p><p><b>Tin, "é"</b></p>'
    web = site({"/": linking("@shop", "/gone", extra=cards)})
    crawl(web / "", each="p", fields="title=b;stock=i:int")
    export("out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfurl,title,stock,page_title,")
    assert [
        (row["title"], row["stock"], row["page_title"], row["status"]) for row in rows_of(tmp_path / "out.csv")
    ] == [
        ("'=1+1", "-3", "'@shop", "200"),
        ('Tin, "é"', "", "'@shop", "200"),
        ("", "", "", "404"),
    ]


async def test_csv_of_items_has_the_columns_of_all(tmp_path):
    async def lines():
        for item in ({"a": "x\r\ny\0"}, {"=b": ["\ud800", 1], "a": "\t=x"}, {"a": "z" * 40_000}, 7):
            yield json.dumps(item)

    counts = ExportCounts()
    (tmp_path / "out").write_bytes(b"".join([chunk async for chunk in csv_chunks(lines(), (), counts, items=True)]))
    assert rows_of(tmp_path / "out") == [
        {"a": "x\r\ny\ufffd", "'=b": "", "value": ""},
        {"a": "'\t=x", "'=b": '["\\ud800",1]', "value": ""},
        {"a": "z" * 40_000, "'=b": "", "value": ""},
        {"a": "", "'=b": "", "value": "7"},
    ]
    assert list(counts.remarks.values()) == [1]


def test_markdown_files_have_front_matter_and_names_of_their_own(crawl, site, tmp_path):
    paths = ["/a", "/A", "/a.html", "/a/", "/a/index", "/a.md/b", "/q?x=../../y", "/con", "/" + "%C3%A9" * 200]
    title = 'x]: "y" \x7f\x85 --- [z'
    web = site({"/": linking("home", *paths, "/gone"), "/gone": answer(status=404), "/robots.txt": answer(status=404)})
    web.pages |= {path: answer(f"<title>{title}</title><h1>At {n}</h1>") for n, path in enumerate(paths)}
    crawl(web / "")
    assert export("docs/").written == "10 pages"
    listed = re.findall(r"\]\((\S+)\): <(.*)>", (tmp_path / "docs/llms.txt").read_text())
    assert files_in(tmp_path / "docs") == sorted([*(name for name, _ in listed), "llms.txt"])
    assert len({name.lower() for name, _ in listed}) == 10
    names = {url.removeprefix(web.origin): name for name, url in listed}
    assert [names[path].partition("/")[2] for path in paths[:4]] == ["a.md", "A~2.md", "a~3.md", "a/index.md"]
    for n, path in enumerate(paths):
        _, front, body = (tmp_path / "docs" / names[path]).read_text().split("---\n")
        assert (yaml.safe_load(front)["title"], body.strip()) == (title, f"# At {n}")


def test_any_url_gives_a_portable_name():
    chance = random.Random(7)
    pieces = ["/", "..", "%2e%2e", "%2F", "%5C", "%00", "?", "NUL", ".md", "é" * 90, " ", ":", "~2", "%ff", "a", "."]
    for _ in range(2000):
        stem = corpus.stem_of("http://[::1]:80/" + "".join(chance.choices(pieces, k=chance.randrange(30))))
        for part in stem.split("/"):
            assert re.fullmatch(r"\w[\w.-]*(?<!\.)", part) and len(part.encode()) < 100, stem
            assert part.partition(".")[0].lower() != "nul"


def test_a_folder_is_brought_up_to_date_and_other_files_stay(crawl, shell, site, tmp_path):
    web = site(ladder(3))
    shell("crawl", web / "", "--crawl-id", "t", "--max-pages", 1, "-o", "docs/")
    shell("resume", "t", "--max-pages", 9)
    folder = tmp_path / f"docs/127.0.0.1_{web.port}"
    assert files_in(folder) == ["1.md", "2.md", "index.md"]
    (folder / "mine.md").write_text("kept")
    shell("delete", "t")
    crawl(web / "", exclude="/2$")
    export("docs", "markdown")
    assert files_in(folder) == ["1.md", "index.md", "mine.md"]
    with pytest.raises(OptionError, match="not an earlier export"):
        export(f"{folder}/")


@pytest.mark.parametrize("target", ["docs/", "one.md"])
def test_a_failed_export_changes_nothing(crawl, site, tmp_path, monkeypatch, target):
    crawl(site(ladder(3)) / "")
    export(target)
    before = {name: (tmp_path / name).read_bytes() for name in files_in(tmp_path)}
    left = iter(["changed"])

    def front_matter(_):
        for text in left:
            return text
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(corpus, "_front_matter", front_matter)
    with pytest.raises(OutputError, match="No space"):
        export(target)
    assert {name: (tmp_path / name).read_bytes() for name in files_in(tmp_path)} == before


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_warc_verifies_and_replays(crawl, shell, site, tmp_path, name):
    web = site({"/": linking("home", "/old", "/pic", "/gone"), "/old": moved("/new", 302)})
    web.pages["/new"] = answer(gzip.compress(b"<p>packed"), Content_Encoding="gzip", X_Name="caf\xe9")
    web.pages["/pic"] = answer(b"PNG", kind="image/png")
    crawl(web / "")
    export(name)
    assert shell("check", "-v", name, module="warcio.cli").stdout.count("digest pass") == 6
    with (tmp_path / name).open("rb") as file:
        found = {
            record.rec_headers["WARC-Target-URI"]: (record.http_headers, record.content_stream().read(), record)
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type == "response"
        }
    headers, body, _ = found[web / "new"]
    assert (body, headers["Content-Encoding"], headers["Content-Length"]) == (b"<p>packed", None, "9")
    assert (found[web / "old"][0].statusline, found[web / "old"][0]["Location"]) == ("302 Found", web / "new")
    assert found[web / "pic"][2].rec_headers["WARC-Truncated"] == "unspecified"
    assert found[web / "gone"][0].get_statuscode() == "404"


def test_a_sitemap_lists_what_should_be_indexed(crawl, site, tmp_path):
    pages = {
        "/a?x=1&y=[2]": answer("a", Last_Modified="Tue, 01 Dec 2026 10:00:00 GMT"),
        "/old": moved("/new"),
        "/hidden": answer('<meta name="Robots" content="follow, NOINDEX">'),
        "/secret": answer("", X_Robots_Tag="noindex"),
        "/copy": answer('<link rel="canonical" href="/">'),
        "/staged": answer('<link rel="canonical" href="https://live.example/staged">', Last_Modified="never"),
        "/pic": answer(kind="image/png"),
        "/" + "x" * 2100: answer("long"),
    }
    web = site({"/": linking("home", *pages, "/gone"), "/new": answer("new"), **pages})
    crawl(web / "")
    assert len(export("map.xml").remarks) == 4
    data = (tmp_path / "map.xml").read_text()
    assert sorted(locations(data)) == [web / "", web / "a?x=1&y=%5B2%5D", web / "new", web / "staged"]
    assert re.findall("<lastmod>(.*?)<", data) == ["2026-12-01T10:00:00+00:00"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_URLS", 2), ("MAX_BYTES", 230)])
def test_a_sitemap_is_split_at_the_limits(crawl, site, tmp_path, monkeypatch, limit, value):
    web = site(ladder(5))
    crawl(web / "")
    monkeypatch.setattr(sitemap, limit, value)
    export("out/map.xml.gz")
    read = {name: gzip.decompress((tmp_path / "out" / name).read_bytes()) for name in files_in(tmp_path / "out")}
    assert locations(read.pop("map.xml.gz")) == [web / f"map-{n}.xml.gz" for n in (1, 2, 3)]
    assert [len(locations(part)) for part in read.values()] == [2, 2, 1]
    assert max(map(len, read.values())) <= 230
    with pytest.raises(OutputError, match="too large for one file"):
        export("/dev/null", "sitemap")


def test_what_cannot_be_exported_is_refused_first(crawl, shell, site, tmp_path):
    web = site(ladder(1))
    shell("crawl", web / "", "--no-store-bodies", "-o", "out.warc", status=1)
    assert web.visits == []
    crawl(web / "", store_bodies=False)
    with pytest.raises(StateError, match="--no-store-bodies"):
        export("docs/")
    with pytest.raises(OptionError, match="items"):
        export("out.xml", items=True)
    export("out.jsonl.gz")
    assert json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()))["title"] == "/"


def test_a_scrape_can_be_archived(shell, site, tmp_path):
    shell("scrape", site({"/": answer("<p>the body")}) / "", "-o", "out.warc")
    assert b"<p>the body" in (tmp_path / "out.warc").read_bytes()


def test_a_named_pipe_gets_the_format_that_its_name_asks_for(shell, site, tmp_path):
    os.mkfifo("pipe.csv")
    process = shell.start("crawl", site(ladder(2)) / "", "-o", "pipe.csv")
    assert [row["title"] for row in rows_of(tmp_path / "pipe.csv")] == ["/", "/1"]
    assert process.wait() == 0


def test_a_folder_of_exported_files_alone_is_replaced_in_one_step(crawl, site, tmp_path, monkeypatch):
    web = site(ladder(2))
    crawl(web / "")
    export("docs/")
    folder, names = tmp_path / "docs", files_in(tmp_path / "docs")
    (folder / names[0]).write_text("stale")
    with monkeypatch.context() as patch:
        patch.delattr(corpus, "_merge")
        export("docs/")
    assert files_in(folder) == names and (folder / names[0]).read_text().startswith("---")
    assert not list(tmp_path.glob(".docs*"))
    (folder / "empty").mkdir()
    export("docs/")
    assert (folder / "empty").is_dir()


def test_an_export_keeps_no_parsed_page_for_the_collector_to_find(crawl, site):
    crawl(site(ladder(3)) / "")
    gc.collect()
    gc.disable()
    try:
        export("docs/")
        assert not any(type(each) is Box for each in gc.get_objects())
    finally:
        gc.enable()
