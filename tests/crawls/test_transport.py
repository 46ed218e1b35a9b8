import datetime
import gzip
import socket
import ssl

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from web import FORBIDDEN, LOCAL, OTHER, answer, linking, moved

from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.transport.guard import guarded_connector

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
BROKEN = {
    "not http": ("bad_response", [b"SSH-2.0-OpenSSH\r\n\r\n"]),
    "endless headers": ("bad_response", [b"HTTP/1.1 200 OK\r\n", *[b"X: y\r\n"] * 5000]),
    "bad length": ("bad_response", [answer("x", Content_Length="lots")]),
    "no last chunk": ("connection", [CHUNKED + b"3\r\nabc\r\n"]),
    "cut gzip": ("bad_encoding", [answer(gzip.compress(b"x" * 99)[:-9], Content_Encoding="gzip", Content_Length=None)]),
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


def test_on_loopback_alone_no_name_is_looked_up(crawl, site, names):
    result = crawl(site({"/": linking("home", "http://both.test/")}) / "", scope="all")
    assert (result.status.stats.skipped_by_reason, names) == ({"egress_denied": 1}, [])


async def test_the_socket_itself_is_guarded(site):
    inner, policy = site(address=FORBIDDEN), EgressPolicy(CrawlConfig(only_network="127.0.0.0/8"))
    async with aiohttp.ClientSession(connector=guarded_connector(policy.refusal, verify=True)) as session:
        with pytest.raises(aiohttp.ClientConnectorError, match="not a public address"):
            await session.get(inner / "")
    assert inner.sockets == []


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


def certificate_for(name, path):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(
        key, hashes.SHA256()
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path.write_bytes(certificate.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_a_certificate_must_be_trusted_and_name_the_host(shell, site, tmp_path, monkeypatch):
    web = site({"/": linking("home")}, tls=certificate_for("localhost", tmp_path / "cert.pem"))
    assert "--insecure" in shell("scrape", f"localhost:{web.port}", status=1).stderr
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert shell.rows("scrape", f"localhost:{web.port}")[0]["title"] == "home"
    assert shell.rows("scrape", web / "", status=1)[0]["error"]["code"] == "tls"
