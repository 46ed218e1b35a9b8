import gzip
import socket
import struct
import threading
import time
import zlib
from itertools import pairwise
from types import SimpleNamespace

import aiohttp
import pytest
from certificates import certificate_for
from proxies import carried, standing_in
from web import FORBIDDEN, LOCAL, OTHER, answer, linking, moved

from syndscrapy.core.failures import EgressDeniedError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.transport.connector import GuardedConnector
from syndscrapy.transport.streams import Streams

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
PAGE = b"<title>ok</title>"
FLUSHED = (packer := zlib.compressobj(wbits=31)).compress(PAGE) + packer.flush(zlib.Z_SYNC_FLUSH)
BROKEN = {
    "not http": ("bad_response", [b"SSH-2.0-OpenSSH\r\n\r\n"]),
    "huge headers": ("too_large", answer(**{f"X{n}": "a" * 250_000 for n in range(5)})),
    "bad chunk": ("bad_response", [CHUNKED + b"3\r\nabcd\r\n0\r\n\r\n"]),
    "flushed gzip with no marked end": (
        "bad_encoding",
        [answer(FLUSHED, Content_Encoding="gzip", Content_Length=None)],
    ),
    "endless headers": ("too_large", [b"HTTP/1.1 200 OK\r\n", *[b"X: y\r\n"] * 5000]),
    "two lengths": ("bad_response", [answer("x", content_length=2)]),
    "no last chunk": ("connection", [CHUNKED + b"3\r\nabc\r\n"]),
    "cut gzip": (
        "bad_encoding",
        [answer(gzip.compress(b"x" * 99)[:-10], Content_Encoding="gzip", Content_Length=None)],
    ),
    "endless": ("too_large", lambda _: _endless()),
    "deep": ("too_deep", answer("<div>" * 100_000)),
}


def _endless():
    yield answer(Content_Length=None)
    for _ in range(10_000):
        yield b"x" * 9999


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_response_fails_alone(crawl, site, case):
    code, reply = BROKEN[case]
    web = site({"/": linking("home", "/bad", "/good"), "/bad": reply, "/good": linking("good")})
    result = crawl(web / "", retries=0, max_body_bytes=10**6)
    assert (result.titles, result["/bad"].outcome, result["/bad"].error.code) == (["good", "home"], "failed", code)


@pytest.mark.parametrize(("is_reset", "outcome"), [(True, "failed"), (False, "ok")])
def test_a_reset_is_not_the_end_of_a_body(crawl, is_reset, outcome):
    def serve():
        with listener.accept()[0] as connection:
            connection.recv(10_000)
            connection.sendall(answer(PAGE, Content_Length=None))
            time.sleep(0.2)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", is_reset, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        result = crawl(f"http://127.0.0.1:{listener.getsockname()[1]}/", retries=0, ignore_robots=True, seeds_only=True)
    assert result["/"].outcome == outcome


ODD_LINES = [
    *(b"no colon here", b"Bad Name: x", b": nameless", b"Spaced : x", b"Caf\xe9: x", b"X: a\x01b\x7f", b"X: a\rb"),
    *(b"X: folded\r\n  on", b"HTTP/1.1 200 OK", b"Content-Length: 17", b"Content-Length: 17, 17", b"Content-Length: ?"),
]


def test_a_malformed_header_line_costs_no_page(crawl, site):
    start, end = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", b'ETag: "e"\r\n\r\n<title>ok</title>'
    replies = [start + line + b"\r\nContent-Length: 17\r\n" + end for line in ODD_LINES]
    replies += [
        [start + b"Content-Length: lots\r\n" + end],
        [(start + end).replace(b"\r", b"")],
        [bytes([byte]) for byte in b"HTTP/1.1 103 Early Hints\r\nodd\r\n\r\n" + replies[0]],
        CHUNKED[:-2] + b'Content-Length: 3\r\nETag: "e"\r\n\r\n11\r\n<title>ok</title>\r\n0\r\n\r\n',
    ]
    web = site({f"/{n}": reply for n, reply in enumerate(replies)})
    result = crawl(*(web.origin + path for path in web.pages), retries=0)
    assert [(result[path].title, result[path].etag) for path in web.pages] == [("ok", '"e"')] * len(replies)


def test_what_browsers_show_is_read(crawl, site):
    packed = gzip.compress(PAGE)
    replies = [
        answer(PAGE) + b"<!-- cached -->",
        answer(PAGE) + answer("<title>a second answer</title>"),
        CHUNKED + b"7\n<title>\nA ;name\nok</title>\n0\nTrailer: x\n\nmore",
        *(
            answer(body, Content_Encoding="gzip")
            for body in (FLUSHED, packed[:-8], packed[:-3], packed[:-8] + bytes(8))
        ),
        answer(zlib.compress(PAGE)[:-4], Content_Encoding="deflate"),
    ]
    web = site({f"/{n}": reply for n, reply in enumerate(replies)})
    assert crawl(*(web.origin + path for path in web.pages), retries=0, concurrency=1).titles == ["ok"] * len(replies)


def test_of_a_video_only_the_headers_are_read(crawl, site):
    web = site(
        {"/": linking("home", "/v"), "/v": [answer("start", kind="video/mp4", Content_Length=10**10, ETag='"v"')]}
    )
    result = crawl(web / "")
    video = result["/v"]
    assert (video.outcome, video.content_type, video.etag, video.raw_sha256) == ("ok", "video/mp4", '"v"', None)
    assert result.status.stats.headers_only == 1


@pytest.fixture
def names(monkeypatch):
    """Names resolve from this table alone, and only to loopback. Gives the names that were looked up."""
    table, asked, real = {"inner.test": [FORBIDDEN], "both.test": [FORBIDDEN, LOCAL]}, [], socket.getaddrinfo
    table |= {name: [LOCAL] for name in ("www.shop.test", "img.shop.test", "other.test")}

    def resolve(host, *arguments, **options):
        asked.append(host)
        if host not in table:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [info for address in table[host] for info in real(address, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


def test_a_name_reaches_only_its_allowed_addresses(crawl, site, names):
    inner, web = site(address=FORBIDDEN), site({"/": linking("home")})
    seeds = [f"http://inner.test:{inner.port}/a", f"http://both.test:{web.port}/", "http://missing.test/b"]
    # With loopback alone, names would be refused unseen. The table never gives an address in the second range.
    result = crawl(*seeds, only_network="127.0.0.0/8,192.0.2.0/32")
    assert (result.titles, result["/b"].error.code, inner.sockets) == (["home"], "dns", [])
    assert "inner.test: 127.0.0.2 is not a public address" in crawl.explain(seeds[0]).reasons[0]


def test_a_proxy_is_asked_only_for_names_whose_addresses_are_all_allowed(crawl, site, names):
    proxy = standing_in(site, {"/": linking("home")})
    seeds = ["http://inner.test/a", "http://both.test/b", "http://missing.test/c", "http://www.shop.test/"]
    result = crawl(*seeds, only_network="127.0.0.0/8,192.0.2.0/32", proxy=proxy.origin, proxy_mode="required")
    assert (result.status.stats.skipped_by_reason, result["/c"].error.code) == ({"egress_denied": 2}, "dns")
    assert [visit.path for visit in carried(proxy)] == ["http://www.shop.test/"]


def test_a_domain_cookie_reaches_sibling_hosts(crawl, site, names):
    web = site({"*": linking("sibling")})
    cookies = {"Set_Cookie": "wide=1; Domain=shop.test", "set_cookie": "own=2", "SET_COOKIE": "tld=3; Domain=test"}
    links = ["/same", f"//img.shop.test:{web.port}/sibling", f"//other.test:{web.port}/other"]
    web.pages["/"] = linking("home", *links, **cookies)
    crawl(f"http://www.shop.test:{web.port}/", scope="all", only_network="127.0.0.0/8,192.0.2.0/32")
    sent = {visit.path: visit.headers.get("cookie") for visit in web.visits}
    assert (sent["/same"], sent["/sibling"], sent["/other"]) == ("own=2; wide=1", "wide=1", None)


def test_on_loopback_alone_no_name_is_looked_up(crawl, site, names):
    result = crawl(site({"/": linking("home", "http://both.test/")}) / "", scope="all")
    assert (result.status.stats.skipped_by_reason, names) == ({"egress_denied": 1}, [])


async def test_the_socket_itself_is_guarded(site):
    inner, config = site(address=FORBIDDEN), CrawlConfig(only_network="127.0.0.0/8")
    services = SimpleNamespace(config=config, egress=EgressPolicy(config))
    streams = Streams(services)
    with pytest.raises(EgressDeniedError, match="not a public address"):
        await streams.open(FORBIDDEN, inner.port, None)
    async with aiohttp.ClientSession(connector=GuardedConnector(services.egress.refusal, streams)) as session:
        with pytest.raises(aiohttp.ClientConnectorError, match="not a public address"):
            await session.get(inner / "")
    assert inner.sockets == []


def test_idle_connections_are_bounded_across_hosts(crawl, site, monkeypatch):
    monkeypatch.setattr("syndscrapy.transport.connector.MAX_IDLE_CONNECTIONS", 2)
    webs, left_open = [site({"/": linking("home")}) for _ in range(6)], []

    def last(_):
        time.sleep(0.2)
        left_open.extend(each for web in webs for each in web.sockets if each.fileno() >= 0)
        return linking("last")

    for web, following in pairwise([*webs, site({"/": last})]):
        web.pages["/"] = linking("home", following / "")
    assert len(crawl(webs[0] / "", scope="all", sitemap_discovery=False).titles) == 7
    assert len(left_open) <= 2


def test_a_page_with_too_many_links_is_named(crawl, site, monkeypatch):
    monkeypatch.setattr("syndscrapy.extract.html.links.MAX_LINKS", 2)
    web = site({"/": linking("home", "/a", "/a#x", "/b", "/c"), "*": linking("other")})
    assert crawl(web / "").status.incomplete == [f"{web / ''} has over 100,000 links; the rest are not read"]
    assert sorted(web.asked) == ["/", "/a", "/b"]


def test_a_refused_seed_is_fetched_once_it_is_allowed(crawl, site):
    web = site({"/": linking("home")}, FORBIDDEN)
    assert crawl(web / "").status.state == "failed"
    assert crawl(web / "", allow_network=FORBIDDEN).titles == ["home"]


def test_secrets_stay_with_the_seeds_origin_and_out_of_records(crawl, site):
    other = site({"*": linking("other")}, OTHER)
    web = site({"/": linking("home", "/out", Set_Cookie="site=1"), "/out": moved(other / "")})
    result = crawl((web / "").replace("//", "//ann:sesame@"), scope="all", header=["Cookie: mine=2", "X-Key: k"])
    sent = web.visits[-1].headers
    assert (sent["authorization"], sent["cookie"], sent["x-key"]) == ("Basic YW5uOnNlc2FtZQ==", "mine=2; site=1", "k")
    assert other.asked == ["/"]
    assert not {"authorization", "cookie", "x-key"} & {name for visit in other.visits for name in visit.headers}
    assert "sesame" not in repr(result)


def test_a_certificate_must_be_trusted_and_name_the_host(shell, site, tmp_path, monkeypatch):
    web = site({"/": linking("home")}, tls=certificate_for("localhost", tmp_path / "cert.pem"))
    assert "--insecure" in shell("scrape", f"localhost:{web.port}", status=1).stderr
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert shell.rows("scrape", f"localhost:{web.port}")[0]["title"] == "home"
    assert shell.rows("scrape", web / "", status=1)[0]["error"]["code"] == "tls"
