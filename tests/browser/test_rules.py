"""The browser keeps the crawl's rules."""

import asyncio
import select
import socket

import pytest
from apps import app, script, whole
from certificates import certificate_for
from proxies import real_proxy
from web import FORBIDDEN, OTHER, answer, moved, robots

from syndscrapy.runtime.operations.scrape import open_scrape
from syndscrapy.transport.streams import Streams


@pytest.fixture
def streams(monkeypatch):
    """The host, port and proxy of each connection that the browser asks for."""
    asked, open_stream = [], Streams.open

    async def noting(self, host, port, proxy):
        asked.append((host, port, proxy and str(proxy)))
        return await open_stream(self, host, port, proxy)

    monkeypatch.setattr(Streams, "open", noting)
    return asked


def test_no_channel_reaches_a_refused_address_or_a_forbidden_page(site, crawl):
    inner, outside = site({"*": whole("secret")}, address=FORBIDDEN), site({"*": whole("outside")}, address=OTHER)
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((FORBIDDEN, 0))
        frames = (inner / "frame", outside / "frame", "/private/frame", "/hop", "/frame-hop")
        code = f"""
        show(prose + `{"".join(f'<iframe src="{url}"></iframe>' for url in frames)}
            <link rel=preconnect href="{inner.origin}"><img src="{inner / "image"}">`);
        for (const url of ['{inner / "fetch"}', '/bounce']) fetch(url).catch(() => 0);
        navigator.sendBeacon('{inner / "beacon"}'); new EventSource('{inner / "events"}'); new Worker('/worker.js');
        new WebSocket('ws://{FORBIDDEN}:{inner.port}/'); new WebSocket('ws://' + location.host + '/socket');
        open('{inner / "popup"}'); open('/private/popup');
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{FORBIDDEN}:{udp.getsockname()[1]}'}}]}});
        peer.createDataChannel(''); peer.setLocalDescription();
        const rules = Object.assign(document.createElement('script'), {{type: 'speculationrules'}});
        rules.text = '{{"prefetch": [{{"urls": ["/private/early"]}}], "prerender": [{{"urls": ["/private/pre"]}}]}}';
        document.head.append(rules,
            Object.assign(document.createElement('link'), {{rel: 'prefetch', href: '/private/next'}}));
        onmessage = event => document.title = event.data"""
        web = site(
            {
                "/": app(code),
                "/leave": app("location = '/hop'"),
                "/robots.txt": robots("User-agent: *\nDisallow: /private"),
                "/hop": moved("/private/page"),
                "/bounce": moved(inner / "bounced"),
                "/frame-hop": moved("/frame"),
                "/frame": answer("<script>parent.postMessage('from the frame')</script>"),
                "/worker.js": script(f"fetch('/from-worker'); fetch('{inner / 'worker'}').catch(() => 0)"),
            }
        )
        result = crawl(web / "", web / "leave", render="always", wait_ms=1500, max_depth=0, browser_media=True)
        assert not select.select([udp], [], [], 0)[0]
    assert (result["/"].title, result["/leave"].cause) == ("from the frame", "robots_denied")
    assert {"/socket", "/from-worker", "/bounce"} <= set(web.asked)
    assert not [path for path in web.asked if path.startswith("/private")]
    assert inner.sockets == outside.visits == []


def test_a_challenge_is_not_run(site, crawl, browsers):
    seen = []
    wall = answer("<title>Just a moment...</title><script>window._cf_chl_opt = {}; fetch('/solved')</script>")
    web = site({"/": wall, "/next": lambda _: seen.append(browsers()) or answer(status=404)})
    result = crawl(web / "", web / "next", render="always", concurrency=1)
    assert (result["/"].outcome, result["/"].engine) == ("blocked", "http")
    assert seen == [{}] and "/solved" not in web.asked


async def test_crawls_share_a_browser_and_nothing_in_it(site, browsers, streams):
    counts = []

    def api(_):
        counts.append(sum("run-driver" in line for line in browsers().values()))
        return answer()

    code = """document.cookie = location.search.slice(1) + '=1'; localStorage[location.search] = 1;
        fetch('/api').then(() => show(prose + '<form><input name=email><input type=password></form>',
            document.cookie + ' ' + Object.keys(localStorage)))"""
    web = site({"*": app(code), "/api": api})

    async def title(name):
        async with await open_scrape([web / f"?{name}"], {"render": "auto", "wait_ms": 500}) as job:
            await job.run()
            return (await job.crawl.store.lookup(job.crawl.key(web / f"?{name}"))).page.title

    assert await asyncio.gather(title("a"), title("b")) == ["a=1 ?a", "b=1 ?b"]
    assert counts == [1, 1]
    assert set(streams) == {(web.address, web.port, None)}, "Chromium made calls of its own"


def test_the_browser_takes_the_pages_route(site, crawl, tmp_path, streams):
    pages = {"/": app("fetch('/api').then(r => r.text()).then(show)"), "/api": whole("api")}
    web = site(pages, tls=certificate_for("localhost", tmp_path / "cert.pem"))
    with real_proxy("microsocks", tmp_path) as address:
        page = crawl(
            web / "", render="auto", proxy=f"socks5://ann:sesame@{address}", proxy_mode="required", insecure=True
        )["/"]
    assert (page.title, page.route, set(streams)) == ("shown", address, {(web.address, web.port, address)})
