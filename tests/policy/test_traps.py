"""Each site is a function from a path to its HTML, walked as the frontier would, with no network."""

import calendar
import itertools
import random
import uuid
from collections import deque
from datetime import date, timedelta
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import pytest

from syndscrapy.core.analysis import analyze
from syndscrapy.pipelines.traps import fetched_page
from syndscrapy.policy.traps import detector as traps
from syndscrapy.policy.traps.detector import Traps
from syndscrapy.policy.traps.shape import shape_of
from syndscrapy.settings.config import CrawlConfig

ORIGIN = "http://a.test"
CHANCE = random.Random(1)
CONFIG = CrawlConfig()


def analyzed(markup, url):
    return analyze(markup.encode(), [("Content-Type", "text/html")], url, CONFIG, encoding="utf-8")


def html(title, *links, body=""):
    return f"<title>{title}</title>{body}" + "".join(f'<a href="{link}">more</a>' for link in links)


def words(seed, count=8):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdfgkaeiou", k=7)) for _ in range(count))


def number(path):
    return int(path.replace("=", "/").strip("/").rpartition("/")[2])


def walk(site, start, most=3000):
    """The paths fetched, and the patterns skipped."""
    detector, fetched, skipped = Traps({}, lambda *_: None), {}, set()
    queues, known = (deque([ORIGIN + start]), deque()), {ORIGIN + start: False}
    while any(queues) and len(fetched) < most:
        url = (queues[0] or queues[1]).popleft()
        if (path := url.removeprefix(ORIGIN)) in fetched:
            continue
        if known[url] and (pattern := detector.verdict(url)):
            skipped.add(pattern)
            continue
        document = analyzed(site(path), url)
        fetched[path] = True
        doubted = detector.observe(fetched_page(url, document, document.links.copy, doubted=known[url]))
        for link in document.links:
            if link not in known or (known[link] and link not in doubted):
                known[link] = link in doubted
                queues[known[link]].append(link)
    return list(fetched), skipped


def facets(path):
    if path.startswith("/item"):
        return html(words(path))
    chosen = dict(parse_qsl(urlsplit(path).query))
    mixes = (chosen | {name: value} for name in ("size", "colour", "brand", "sort", "view") for value in "abcde")
    shown = random.Random(path).sample(range(30), 12)
    cards = "".join(f"<p><a href='/item/{n}'>{words(n, 2)}</a> £{n + 9}</p>" for n in shown)
    links = ("/shop?" + urlencode(sorted(mix.items())) for mix in mixes)
    return html("Lamps " + " ".join(chosen.values()), *links, body=cards)


def months(path):
    year, month, *day = map(int, path.split("/")[2:])
    if day:
        return html(f"{day[0]} {calendar.month_name[month]} {year}", f"/cal/{year}/{month:02}", body="<p>No events</p>")
    near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    links = [*(f"/cal/{y}/{m + 1:02}" for y, m in near), *(f"/cal/{year}/{month:02}/{d:02}" for d in range(1, 29))]
    return html("Termine", *links, body=calendar.HTMLCalendar().formatmonth(year, month))


def days(path):
    day = date.fromisoformat(path[-10:])
    links = (f"/events?when={day + timedelta(step)}" for step in (-1, 1))
    return html(f"{day:%A %d %B %Y}", *links, body=f"<p>Rien. Made at 10:{CHANCE.randrange(60)}:00</p>")


def short_names(path):
    query = dict(parse_qsl(urlsplit(path).query))
    near = (divmod(int(query["y"]) * 12 + int(query["m"]) - 1 + step, 12) for step in (-1, 1))
    return html(f"Termine {query['m']}/{query['y']}", *(f"/k?y={y}&m={m + 1}" for y, m in near))


def sessions(link):
    def site(path):
        name = next(name for name in ("shop", "about", "home") if name in path)
        token = f"{CHANCE.getrandbits(96):024x}"
        return html(name, *(link.format(name=each, token=token) for each in ("home", "shop", "about")), body=token)

    return site


def pager(link, body):
    return lambda path: html(f"Page {(n := number(path))}", link.format(1), link.format(n + 1), body=body(n))


TRAPS = {
    "nesting": (lambda _: html("Help", "docs/", "help/", "faq/", "team/"), "/t/", "a.test/t/* (nesting paths)", 130),
    "nesting with breadcrumbs": (lambda path: html(path, path + "a/", path + "b/"), "/t/", "(nesting paths)", 130),
    "nesting with noise": (lambda _: html(words(CHANCE.random()), "x/"), "/", "(nesting paths)", 220),
    "a query that nests": (
        lambda path: html("Sign in", *(f"/in?{name}={quote(path)}" for name in ("next", "back")), body=path),
        "/in",
        "a.test/in?* (facets or a growing query)",
        130,
    ),
    "a query that repeats": (lambda path: html("List", path + "&a=x", path + "&b=y"), "/l?a=x", "/l?*", 70),
    "facets": (facets, "/shop", "a.test/shop?* (facets", 200),
    "months and days in the path": (months, "/cal/2026/05", "a.test/cal/DATE (a calendar)", 200),
    "days in the query": (days, "/events?when=2026-05-01", "a.test/events?when=* (a calendar)", 120),
    "year and month apart": (short_names, "/k?y=2026&m=5", "a.test/k?y=* (a calendar)", 150),
    "an empty pager": (pager("/l?page={}", lambda n: "No results"), "/l?page=1", "/l?page=N (an endless pager)", 60),
    "a pager in the path": (pager("/l/page/{}/", lambda n: f"{n}0-{n}9 of 5"), "/l/page/1/", "/l/page/N/", 220),
    "a pager past its end": (pager("/l?page={}", lambda n: words(min(n, 30))), "/l?page=1", "/l?page=N", 260),
    "missing items": (pager("/i/{}", lambda n: f"Item {n} not found"), "/i/1", "/i/N (an endless series)", 60),
    "sessions in the query": (sessions("/{name}?s={token}"), "/home", "a.test/*?s=* (session IDs)", 80),
    "sessions in the path": (sessions("/s/{token}/{name}"), "/home", "a.test/s/* (session IDs)", 80),
}


@pytest.mark.parametrize("case", TRAPS)
def test_a_trap_ends_and_is_named(case):
    site, start, pattern, most = TRAPS[case]
    fetched, skipped = walk(site, start, most)
    assert len(fetched) < most
    assert any(pattern in each for each in skipped), skipped


def chain(link, body, size=600):
    """`size` pages that can be reached only one from another, the worst case for a real site."""
    paths = [link(n) for n in range(size)]
    return {path: html("Lamps", *paths[n + 1 : n + 2], body=body(n)) for n, path in enumerate(paths)}


def day(n):
    return date(2020, 1, 1) + timedelta(n)


def versions():
    names = ["v" + "".join(letters) for letters in itertools.product("abcdefghijkl", repeat=2)]
    pages = {"/": html("Home", *(f"/{name}/docs/" for name in names))}
    for name in names:
        pages |= {f"/{name}/docs/": html("Manual", "guide/"), f"/{name}/docs/guide/": html("Guide", "news")}
    return pages


REAL = {
    "ids that differ by a number": chain("/item?id={}".format, "Lamp {}".format),
    "ids beside other parameters": chain("/i.php?route=item&lang=en&item_id={}".format, "Lamp {}".format),
    "numbers in the path": chain("/p{}".format, "Lamp {}".format),
    "uuids": chain(lambda n: f"/item/{uuid.UUID(int=random.Random(n).getrandbits(128))}", "Lamp {}".format),
    "names in the query": chain(lambda n: "/wiki?title=" + words(n, 1), lambda n: words(n, 1)),
    "a story": chain("/story/page/{}".format, words),
    "a thin pager": chain("/l?page={}".format, "Part {}".format, 150),
    "a pager of bare links": chain("/l?page={}".format, lambda n: f"<a href='/item?id={n}'>more</a>"),
    "a pager on one path with its items": chain("/?page={}".format, lambda n: f"<a href='/?p={n}'>more</a>"),
    "a table of figures": chain("/l?offset={}0".format, lambda n: f"<p>{n * 7.5} {n * 13 + 50} {n % 17}.5</p>"),
    "a daily picture": chain(lambda n: f"/comic/{day(n)}", lambda n: f"<img src='/{day(n)}.png'>"),
    "a daily file": chain(lambda n: f"/day?date={day(n)}", lambda n: f"<a href='/{day(n)}.pdf'>Report</a>"),
    "a sparse calendar": chain(lambda n: f"/cal/{day(n):%Y/%m/%d}", lambda n: "No events" if n % 40 else words(n)),
    "versions of a manual": versions(),
}


@pytest.mark.parametrize("case", REAL)
def test_a_real_site_is_crawled_whole(case):
    pages = REAL[case]
    fetched, skipped = walk(lambda path: pages.get(path) or html(path), next(iter(pages)))
    assert not skipped
    assert set(fetched) >= set(pages)


def test_a_site_with_session_ids_is_crawled_whole():
    def site(path):
        n, token = int(dict(parse_qsl(urlsplit(path).query)).get("p", 0)), f"{CHANCE.getrandbits(64):016x}"
        return html(words(n), *(f"/?p={to}&sess={token}" for to in (0, 1, 2, 3, n // 2, min(n + 1, 299))))

    fetched, skipped = walk(site, "/")
    assert {path.partition("&")[0] for path in fetched} >= {f"/?p={n}" for n in range(300)}
    assert skipped and len(fetched) < 650


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(traps, "MOST_FAMILIES", 10)
    monkeypatch.setattr(traps, "MOST_MARKS", 100)
    kept = {}
    detector = Traps({}, kept.__setitem__)
    for family, n in itertools.product(range(60), range(10)):
        url = f"{ORIGIN}/{words(family, 1)}?page={n}"
        detector.observe(fetched_page(url, analyzed("No results", url), list))
    assert len(kept) == 10
    assert len(detector._families) <= 20 and len(detector._marks) + len(detector._older) < 250


def test_any_url_has_a_shape_and_can_be_observed():
    chance, detector = random.Random(3), Traps({}, lambda *_: None)
    parts = [*"/?&=-.%a1", "page", "2026/05", "date=", "9" * 5000, "%3F", "²", "id=", "0f" * 16]
    for _ in range(1500):
        url, *links = (f"{ORIGIN}/" + "".join(chance.choices(parts, k=6)) for _ in range(3))
        assert shape_of(url).family.startswith("a.test/")
        document = analyzed(chance.choice(parts), url)
        assert set(detector.observe(fetched_page(url, document, links.copy, doubted=True))) <= set(links)


@pytest.mark.parametrize("player", ["<video src='/{}.mp4'></video>", "<audio><source src='/{}.mp3'></audio>"])
def test_a_pager_of_recordings_is_crawled_whole(player):
    def recordings(path):
        return html("Clips", f"/clips?page={min(number(path) + 1, 150)}", body=player.format(number(path)))

    fetched, skipped = walk(recordings, "/clips?page=1")
    assert (len(fetched), skipped) == (150, set())
