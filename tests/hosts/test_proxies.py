import asyncio
import json
import socket
from itertools import pairwise
from types import SimpleNamespace

import pytest
from certificates import certificate_for
from proxies import carried, free_port, name_of, path_of, real_proxy, standing_in
from web import FORBIDDEN, HANG_UP, LOCAL, OTHER, answer, ladder, linking, moved, robots

from syndscrapy.errors import OptionError
from syndscrapy.policy import proxy_routes as routes
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.proxies import parse_proxy
from syndscrapy.transport.streams import Streams

PROGRAMS = {"http": "tinyproxy", "socks5": "microsocks", "socks5h": "microsocks"}
ONE_AT_A_TIME = {"proxy_mode": "required", "per_host_concurrency": 1, "concurrency": 1}


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("syndscrapy.middlewares.proxy.PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(routes, "GRACE_SECONDS", 0.1)


@pytest.mark.parametrize("scheme", PROGRAMS)
def test_http_and_https_through_a_real_proxy(crawl, site, tmp_path, scheme):
    plain, secure = site(ladder(5)), site(ladder(5), tls=certificate_for("localhost", tmp_path / "cert.pem"))
    with real_proxy(PROGRAMS[scheme], tmp_path) as address:
        proxy = f"{scheme}://ann:sesame@{address}"
        result = crawl(plain / "", secure / "", proxy=proxy, proxy_mode="required", insecure=True)
    assert result.titles == sorted(2 * list(plain.pages))
    assert {page.route for page in result.pages} == {address}
    assert not [visit for visit in plain.visits + secure.visits if "proxy-authorization" in visit.headers]
    assert len(secure.sockets) < len(secure.visits)  # tunnels are reused
    assert scheme != "http" or all("tinyproxy" in visit.headers["via"] for visit in plain.visits)


def test_a_certificate_is_verified_inside_the_tunnel(shell, site, tmp_path, monkeypatch):
    web = site({"/": linking("home")}, tls=certificate_for("localhost", tmp_path / "cert.pem"))
    with real_proxy("tinyproxy", tmp_path) as address:
        flags = ("--proxy", f"ann:sesame@{address}", "--proxy-mode", "required")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        rows = shell.rows("scrape", f"localhost:{web.port}", web / "", *flags)
    assert {row["title"] or row["error"]["code"] for row in rows} == {"home", "tls"}


def test_a_proxy_that_speaks_tls(crawl, site, tmp_path):
    web, proxy = site(), standing_in(site, ladder(3), tls=certificate_for("localhost", tmp_path / "cert.pem"))
    assert len(crawl(web / "", proxy=proxy.origin, proxy_mode="required", insecure=True).titles) == 3
    assert web.sockets == []


@pytest.mark.parametrize(("scheme", "target"), [("http", "http"), ("http", "https"), ("socks5", "http")])
def test_a_wrong_password_fails_no_page_and_is_never_shown(crawl, site, tmp_path, caplog, scheme, target):
    caplog.set_level("DEBUG")
    web = site(ladder(3), tls=certificate_for("localhost", tmp_path / "cert.pem") if target == "https" else None)
    with real_proxy(PROGRAMS[scheme], tmp_path) as address:
        result = crawl(web / "", proxy=f"{scheme}://ann:hunter2@{address}", proxy_mode="required", insecure=True)
        assert (result.pages, web.sockets) == ([], [])
        assert f"the proxy {address} refused the user name and password" in result.status.incomplete[1]
        assert "hunter2" not in repr(result) + caplog.text
        assert len(crawl.resume(proxy=f"{scheme}://ann:sesame@{address}").titles) == 3


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_dead_site_is_not_blamed_on_the_proxy(crawl, site, tmp_path, scheme):
    dead = [f"http://{OTHER}:{free_port()}/{n}" for n in range(4)]
    with real_proxy(PROGRAMS[scheme], tmp_path) as address:
        proxy = f"{scheme}://ann:sesame@{address}"
        result = crawl(*dead, site(ladder(5)) / "", proxy=proxy, retries=0, **ONE_AT_A_TIME)
    assert (len(result.titles), result.status.stats.failed_by_cause) == (5, {"connection": 4})


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
async def test_a_stream_takes_the_route_that_it_is_given(site, tmp_path, scheme):
    web, config = site({"/": linking("home")}), CrawlConfig(only_network="127.0.0.0/8", allow_network=LOCAL)
    streams = Streams(SimpleNamespace(config=config, egress=EgressPolicy(config)))
    with real_proxy(PROGRAMS[scheme], tmp_path) as address:
        for proxy in (None, parse_proxy(f"{scheme}://ann:sesame@{address}")):
            reader, writer = await streams.open(LOCAL, web.port, proxy)
            writer.write(b"GET / HTTP/1.1\r\n\r\n")
            assert await asyncio.wait_for(reader.readline(), 60) == b"HTTP/1.1 200 -\r\n"
            writer.close()


FAULTS = {"407": answer(status=407), "502": answer(status=502), "hangs up": HANG_UP, "not http": [b"\5\xff\r\n\r\n"]}


@pytest.mark.parametrize("rotation", ["per-origin", "per-request", "on-ban"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_proxy_costs_no_page_even_without_retries(crawl, site, fault, rotation):
    web, broken, sound = site(), site({"*": FAULTS[fault]}, FORBIDDEN), standing_in(site, ladder(12))
    result = crawl(web / "", proxy=[broken.origin, sound.origin], proxy_rotation=rotation, retries=0, **ONE_AT_A_TIME)
    assert (len(result.titles), result.status.stats.retries) == (12, 0)
    assert {page.route for page in result.pages} == {name_of(sound)}
    assert 1 <= len(broken.visits) <= 6  # aiohttp may send a request twice if its connection just closes


def test_a_silent_proxy_costs_no_page(crawl, site):
    sound = standing_in(site, ladder(3))
    with socket.create_server((FORBIDDEN, 0)) as silent:
        proxies = [f"{FORBIDDEN}:{silent.getsockname()[1]}", sound.origin]
        assert len(crawl(site() / "", proxy=proxies, timeout=2, **ONE_AT_A_TIME).titles) == 3


def test_a_crawl_whose_proxy_dies_ends_and_can_be_resumed(crawl, site):
    pages = ladder(9)
    web, proxy = site(), standing_in(site, pages)
    serve = proxy.pages["*"]
    proxy.pages["*"] = lambda visit: serve if len(carried(proxy)) <= 3 else answer(status=407)
    result = crawl(web / "", proxy=proxy.origin, **ONE_AT_A_TIME)
    assert (len(result.pages), result.status.stats.failed, result.status.state) == (3, 0, "active")
    proxy.pages["*"] = serve
    assert (crawl.resume().titles, web.sockets) == (sorted(pages), [])


def test_each_origin_keeps_its_own_proxy(crawl, site):
    webs, proxies = [site(), site()], [standing_in(site, ladder(5)) for _ in range(2)]
    crawl(*(web / "" for web in webs), proxy=[proxy.origin for proxy in proxies], proxy_mode="required")
    served = [{visit.headers["host"] for visit in proxy.visits} for proxy in proxies]
    assert sorted(map(sorted, served)) == sorted([name_of(web)] for web in webs)


def test_a_ban_moves_later_requests_and_is_not_itself_retried(crawl, site):
    first, second = standing_in(site, ladder(7) | {"/2": answer(status=403)}), standing_in(site, ladder(7))
    result = crawl(site() / "", proxy=[first.origin, second.origin], proxy_rotation="on-ban", **ONE_AT_A_TIME)
    assert [list(map(path_of, carried(proxy))) for proxy in (first, second)] == [["/", "/1", "/2"], ["/3", "/4"]]
    assert result["/2"].status == 403


def test_a_change_of_route_shortens_no_wait(crawl, site):
    web = site({"/": answer(status=502), "/1": answer(status=429, Retry_After=1)})
    proxy = standing_in(site, {"/": answer(status=502), "/1": linking("one")})
    crawl(web / "", web / "1", proxy=proxy.origin, delay=0.2, retries=1, concurrency=1)
    times = sorted(visit.time for visit in web.visits + proxy.visits)
    assert sum(later - earlier for earlier, later in pairwise(times)) >= 0.2 * (len(times) - 2)
    asked = next(visit.time for visit in web.visits if visit.path == "/1")
    assert min(time for time in times if time > asked) - asked >= 1


def test_auto_stays_direct_while_that_works(crawl, site):
    web, proxy = site(ladder(5) | {"/1": answer(status=404), "/2": answer(status=403)}), standing_in(site, ladder(5))
    assert {page.route for page in crawl(web / "", proxy=proxy.origin).pages} == {"direct"}
    assert proxy.sockets == []


def test_auto_does_not_go_round_a_challenge(crawl, site):
    web = site({"/robots.txt": robots(""), "*": answer(status=503, cf_mitigated="challenge")})
    proxy = standing_in(site, ladder(6))
    result = crawl(*(web / str(n) for n in range(1, 6)), proxy=proxy.origin, concurrency=1)
    assert ([page.outcome for page in result.pages], carried(proxy)) == (["blocked"] * 5, [])


def test_what_auto_learned_survives_resume_and_is_shown(crawl, shell, site, tmp_path):
    web, proxy = site({"/robots.txt": robots(""), "*": answer(status=502)}), standing_in(site, ladder(9))
    (tmp_path / "proxies.txt").write_text(f"{name_of(proxy)}:ann:sesame\n")
    crawl(web / "", proxy_file="proxies.txt", max_pages=3)
    (tmp_path / "proxies.txt").unlink()
    assert len(crawl.resume(max_pages=99).titles) == 9
    assert len(web.asked) <= 1
    direct, proxied = sorted(shell.json("routes", "t"), key=lambda row: row["current"])
    assert (direct["route"], direct["success"] < 1) == ("direct", True)
    assert (proxied["route"], proxied["success"], proxied["failures"]) == (name_of(proxy), 1, 0)
    shown = shell("routes", "t").stdout
    assert name_of(proxy) in shown and "sesame" not in shown + json.dumps(proxied)


def test_a_page_that_itself_answers_407_fails_alone(crawl, site):
    proxy = standing_in(site, ladder(60) | {"/29": answer(status=407)})
    result = crawl(site() / "", proxy=proxy.origin, **ONE_AT_A_TIME)
    assert (result.status.state, result.status.stats.failed_by_cause) == ("completed", {"proxy": 1})


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"proxy_mode": "required"}, "needs a proxy"),
        ({"proxy": "socks4://ann:sesame@host:1"}, "not supported"),
        ({"proxy": "ann:sesame@host:99999"}, "port"),
        ({"proxy_file": "absent.txt"}, "cannot read absent.txt"),
        ({"proxy_file": "http://ann:sesame@host:1"}, "cannot read that file"),
        ({"cookies_file": "."}, "Is a directory"),
    ],
)
def test_a_mistake_is_found_before_anything_is_stored(crawl, site, tmp_path, options, problem):
    with pytest.raises(OptionError, match=problem) as caught:
        crawl(site() / "", **options)
    assert "sesame" not in str(caught.value)
    assert list(tmp_path.iterdir()) == []


SPIDER = """
import scrapy

class Own(scrapy.Spider):
    name = "own"
    custom_settings = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t"}

    async def start(self):
        yield scrapy.Request(self.url, meta={"proxy": self.via})
"""


def test_a_spiders_own_proxy_carries_robots_txt_too(shell, site, tmp_path):
    web, proxy = site(), standing_in(site, {"/": moved("/b"), "/b": linking("b")})
    (tmp_path / "own.py").write_text(SPIDER)
    via = proxy.origin.replace("//", "//ann:sesame@")
    log = shell("runspider", "own.py", "-a", f"url={web / ''}", "-a", f"via={via}", module="scrapy").stderr
    assert (list(map(path_of, proxy.visits)), web.sockets) == (["/robots.txt", "/", "/b"], [])
    assert {visit.headers["proxy-authorization"] for visit in proxy.visits} == {"Basic YW5uOnNlc2FtZQ=="}
    assert shell.rows("export", "t")[0]["route"] == name_of(proxy) and "sesame" not in log


def test_a_proxy_that_works_again_is_not_shown_as_resting(crawl, shell, site):
    web, proxy = site(), site({"*": linking("home")})
    proxy.stop()
    assert not crawl(web / "", proxy=[proxy.origin], proxy_mode="required").pages
    proxy.start()
    assert crawl.resume().titles == ["home"]
    (row,) = shell.json("routes", "t")
    assert (row["resting_until"], row["problem"]) == (None, None)


@pytest.mark.parametrize("mode", [{}, {"proxy_mode": "auto"}])
def test_going_direct_by_default_is_warned_of(crawl, site, caplog, mode):
    assert crawl(site(ladder(1)) / "", proxy=[site().origin], **mode)["/"].route == "direct"
    assert caplog.text.count("Requests go direct until one fails") == (0 if mode else 1)
