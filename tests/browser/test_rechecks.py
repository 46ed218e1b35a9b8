import asyncio

from apps import PROSE, app
from web import answer

from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import open_catalog


def test_a_rendered_page_is_rechecked_by_what_it_shows(site, crawl):
    def verdict(data):
        web.pages["/api"] = data
        counts = asyncio.run(recrawl(open_catalog(), "t", {}, force=True, limit=None)).counts
        return [name for name, count in counts.items() if count]

    shell = app("fetch('/api').then(r => r.text()).then(show)", ETag='"shell"')
    web = site({"/": lambda visit: answer(status=304) if "if-none-match" in visit.headers else shell})
    web.pages["/api"] = answer(PROSE, Cache_Control="max-age=600")
    crawl(web / "", render="auto")
    assert verdict(answer("")) == ["failed"]
    assert verdict(answer(f"{PROSE} Closed on Mondays.")) == ["semantic_changed"]
    tips = (answer(f"{PROSE} Closed on Mondays. Tip {n}", Cache_Control="max-age=600") for n in range(9))
    assert verdict(lambda _: next(tips)) == ["representation_changed"]
