import asyncio
import random

import pytest
from daemons import emptied_daemons
from web import answer, linking

from syndscrapy.errors import StateError
from syndscrapy.reports.corpus.find import find
from syndscrapy.reports.corpus.terms import page_terms, query_terms, snippet
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import open_catalog

PROSE = "Our workshop has mended old things for forty years, and this page tells how that is done today. "


def article(title, words, footer=""):
    return answer(f"<title>{title}</title><main><p>{PROSE}{words}</p></main><footer>{footer}</footer>")


def found(words, **more):
    async def search():
        async with await open_catalog().open("t") as store:
            return await find(store, words, **more)

    return asyncio.run(search())


def paths(words, **more):
    return [hit.url.rpartition("/")[2] for hit in found(words, **more)]


@pytest.mark.parametrize("place", ["local", "fleet"])
def test_pages_are_ranked_and_follow_rechecks(place, site, crawl, monkeypatch):
    if place == "fleet":
        redis, postgres = emptied_daemons()
        monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", redis.url)
        monkeypatch.setenv("SYNDSCRAPY_POSTGRES_DSN", postgres.dsn)
    pages = {
        "/once": article("One", "A Café chandelier."),
        "/often": article("Two", "Chandelier upon chandelier upon chandelier."),
        "/title": article("Chandelier", "A chandelier. It's a chandelier."),
        "/footer": article("Three", "Nothing.", "chandelier"),
        "/ja": article("日本語", "東京でランプを修理します。"),
        "/zh": article("中文", "我们在北京维修台灯。"),
    }
    web = site({"/": linking("home", *pages), **pages})
    crawl(web / "")
    assert paths("CHANDELIER") == ["title", "often", "once"] and paths("chandelier", limit=1, offset=1) == ["often"]
    with monkeypatch.context() as patch:
        for back_end in ("sqlite", "postgres"):
            patch.setattr(f"syndscrapy.store.{back_end}.text_index.MAX_RANKED", 1)
        assert paths("chandelier", limit=1) == ["title"]
    (hit,) = found("cafe chandelier")
    assert (hit.url, hit.title) == (web / "once", "One") and hit.snippet.endswith("A Café chandelier.")
    assert [paths(each) for each in ("ﾗﾝﾌﾟの修理", "東京", "台灯维修", "灯", "上海")] == [
        ["ja"],
        ["ja"],
        ["zh"],
        ["zh"],
        [],
    ]
    for words in ('"cafe', "cafe*", "-cafe", "(cafe) & !'\\", "cafe\0\ud800", "one:cafe"):
        assert paths(words) == ["once"]
    assert paths("cafe OR NEAR") == paths("***") == paths("") == []

    web.pages.update({"/once": article("One", "A sconce now."), "/often": answer(status=410)})
    asyncio.run(recrawl(open_catalog(), "t", {}, force=True))
    assert (paths("chandelier"), paths("sconce")) == (["title"], ["once"])


def test_a_crawl_without_bodies_is_refused(site, crawl):
    crawl(site({"/": article("a", "b")}) / "", store_bodies=False)
    with pytest.raises(StateError, match="no-store-bodies"):
        found("workshop")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Straße", "STRASSE"),
        ("Łódź", "lodz"),
        ("H₂O", "h2o"),
        ("ЁЛКА", "елка"),
        ("서울에서", "서울"),
        ("किताब", "किताब"),
    ],
)
def test_spellings_that_are_one_word(text, query):
    assert query_terms(query) and set(query_terms(query)) <= set(page_terms(text))


def test_any_text_finds_itself_and_gives_safe_terms():
    chance = random.Random(3)
    for _ in range(500):
        text = "".join(chance.choices("aé ßİﬁ東京のがカー한ก'\"\\:*_\n\0\u0301·.1", k=chance.randrange(30)))
        terms = query_terms(text)
        assert set(terms) <= set(page_terms(text))
        assert all(char.isalnum() or not char.isascii() for term in page_terms(text) for char in term)
        assert not terms or snippet(text, terms)


def test_a_snippet_shows_where_the_words_are_together():
    text = "ß lamp " + "Füße ﬁlling " * 100 + "\n" + "größer " * 100 + "the brass Lämp shines " + "on " * 200
    shown = snippet(text, ["lamp", "brass"])
    assert shown.startswith("…größer") and "the brass Lämp shines" in shown and shown.endswith("on…")
