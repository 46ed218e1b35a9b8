"""One edit, one row."""

import random

import pytest
from rechecks import groups, log, recheck, stored
from web import answer, linking, moved

from syndscrapy.reports.groups import group_entries
from syndscrapy.reports.html.changes import latest_changes
from syndscrapy.reports.paging import read_group_batch

WORDS = "oak elm ash yew fir box bay teak lime pine larch beech birch alder cedar maple".split()  # noqa: SIM905


def prose(name):
    return " ".join(random.Random(name).choices(WORDS, k=40))


def page(title, markup, head=""):
    return linking(title, extra=f"{head}<main><h1>{title}</h1>{markup}</main>")


def shop(products, banner="", prices=(), texts=()):
    """`products` maps slugs to names. The list shows three to a page, and the feed all."""
    price, text = (lambda name: dict(prices).get(name, 20)), (lambda name: dict(texts).get(name, prose(name)))
    cards = [f'<li><a href="/{slug}">{name}</a><p>£{price(name)}</p></li>' for slug, name in products.items()]
    items = "".join(f"<item><title>{name}</title><link>/{slug}</link></item>" for slug, name in products.items())
    return {
        "/": page("Shop", f'{banner}<a href="/all">All</a> <a href="/feed">Feed</a>'),
        "/all": page(
            "All", f'{banner}<p>{len(cards)} results</p><ul>{"".join(cards[:3])}</ul><a href="/all?p=2">2</a>'
        ),
        "/all?p=2": page("More", f"{banner}<ul>{''.join(cards[3:])}</ul>"),
        "/feed": answer(f"<rss><channel><title>Shop</title>{items}</channel></rss>", kind="application/rss+xml"),
        **{
            f"/{slug}": page(name, f"{banner}<p>{text(name)}</p><p>£{price(name)}</p>")
            for slug, name in products.items()
        },
    }


PRODUCTS = {name.lower(): name for name in ("Adze", "Awl", "Froe", "Rasp", "Vice")}


@pytest.fixture
def rows(site, crawl):
    web = site(shop(PRODUCTS))
    crawl(web / "")

    def after(pages):
        web.pages = pages
        recheck()
        paths = [
            [url and "/" + url.split("/", 3)[3] for url in (row.url, row.moved_from, *row.also)] for row in groups()
        ]
        return {url: (row.change, was, also) for row, (url, was, *also) in zip(groups(), paths, strict=True)}

    return after


def test_a_new_product_leads_the_lists_that_it_shifts_and_the_feed(rows):
    assert rows(shop({"hoe": "Hoe"} | PRODUCTS)) == {"/hoe": ("new", None, ["/all", "/all?p=2", "/feed"])}


def test_the_same_price_on_two_products_makes_two_rows(rows):
    assert rows(shop(PRODUCTS, prices={"Awl": 25, "Vice": 25})) == {
        "/awl": ("semantic_changed", None, ["/all"]),
        "/vice": ("semantic_changed", None, ["/all?p=2"]),
    }


def test_a_banner_is_one_row_and_hides_no_edit_beside_it(rows):
    found = rows(shop(PRODUCTS, banner="<p>We are closed in May</p>", texts={"Awl": "Recalled"}))
    assert found.keys() == {"/", "/awl"} and len(found["/"][2]) == 7 and found["/awl"][2] == []


@pytest.mark.parametrize("old_address", [answer(status=404), moved("/bradawl")], ids=["gone", "redirected"])
def test_a_rename_is_a_move(rows, old_address):
    renamed = {slug.replace("awl", "bradawl"): name for slug, name in PRODUCTS.items()}
    assert rows(shop(renamed) | {"/awl": old_address}) == {"/bradawl": ("moved", "/awl", ["/all", "/feed"])}


def test_one_product_gone_and_another_new_is_no_move(rows):
    others = {slug: name for slug, name in PRODUCTS.items() if slug != "vice"} | {"hoe": "Hoe"}
    assert {url: row[0] for url, row in rows(shop(others)).items()} == {"/vice": "gone", "/hoe": "new"}


def test_a_list_with_news_of_its_own_keeps_its_row(rows):
    pages = shop(PRODUCTS, prices={"Awl": 25})
    pages["/all"] = shop(PRODUCTS, "<p>All tools are recalled</p>", {"Awl": 25})["/all"]
    assert rows(pages) == {"/awl": ("semantic_changed", None, ["/all"]), "/all": ("semantic_changed", None, [])}


def test_rows_can_be_paged_and_followed_by_their_cursors(rows, shell):
    rows(shop(PRODUCTS, prices={"Adze": 1, "Awl": 2, "Vice": 3}))
    whole = groups()
    first, has_more = stored(lambda store: read_group_batch(store, 1, 0, 0, everything=False))
    assert has_more and first + groups(after=first[0].cursor) == whole
    assert whole[-1].cursor == log()[-1].cursor and groups(whole[-1].cursor) == []
    assert [(row["url"], row["also"]) for row in shell.rows("changes", "t", "--grouped")] == [
        (row.url, row.also) for row in whole
    ]
    count, html = stored(lambda store: latest_changes(store, ""))
    assert (count, html.count("Also on")) == (3, 3)


def test_a_list_that_is_checked_later_does_not_tell_the_edit_again(rows):
    def untold():
        *told, last = log()
        return [row.url.rpartition("/")[2] for row in stored(lambda store: group_entries(store, [last], told))]

    before, after = shop(PRODUCTS), shop(PRODUCTS, prices={"Awl": 25, "Vice": 25})
    for paths, wanted in (["/awl"], ["awl"]), (["/awl", "/all"], []), (["/awl", "/all", "/vice"], ["vice"]):
        rows(before | {path: after[path] for path in paths})
        assert untold() == wanted
