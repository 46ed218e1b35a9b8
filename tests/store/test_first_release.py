"""A file that the first release wrote: `crawl` of the page below at £89.50, then `recrawl --force` at £79.00."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from web import answer

from syndscrapy.runtime import ResumableCrawler
from syndscrapy.store import open_catalog

STORED = Path(__file__).with_name("first_release.sqlite3.gz")


def lamp(price, markup=""):
    return answer(
        f'<meta charset="utf-8"><title>Brass lamp</title>{markup}<main><h1>Brass lamp</h1>'
        f'<p>Spun from one sheet of brass, and polished by hand.</p><p class="price">£{price}</p></main>\n'
    )


async def test_it_is_edited_and_then_watched(site):
    (file := Path(".syndscrapy/t.sqlite3")).parent.mkdir()
    file.write_bytes(gzip.decompress(STORED.read_bytes()))
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
    web, crawler, seen = site(), ResumableCrawler(), []
    # The stored URL's port may be taken, so the site stands in as its proxy.
    options = {"proxy": [web.origin], "proxy_mode": "required", "offers": True, "when": ["price < 50"]}
    status = await crawler.edit("t", title="Lamp", every="1h", **options)
    assert (status.title, status.stats.done, web.visits) == ("Lamp", 1, [])

    for page in (lamp("79.00", "<!-- a new build -->"), lamp("49.00")):
        web.pages["*"] = page
        async with await open_catalog().open("t") as store:
            await store.reschedule(1)
        await crawler.watch(once=True, on_change=seen.append)
    assert [change.change for change in seen] == ["representation_changed", "semantic_changed"]
    assert (seen[1].fields["price"], seen[1].conditions.met) == ({"old": 79, "new": 49}, True)
    released, _ = await crawler.changes()
    assert "-£89.50\n+£79.00" in released.diff
