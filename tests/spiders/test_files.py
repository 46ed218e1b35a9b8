"""Crawls that meet documents, downloads, refreshes and older servers."""

import gzip
import ssl

import pytest
from certificates import certificate_for
from documents import docx, line, pdf
from web import OTHER, answer, linking

from syndscrapy.monitoring.unread_files import Sighting, sign_of_change
from syndscrapy.transport.tls import tls_context

DOWNLOAD = "application/octet-stream"


def test_documents_are_read_and_followed_and_a_broken_one_is_told_of(crawl, site):
    web = site(
        {
            "/": linking("home", "/bad.pdf", extra="<object data=/a.pdf></object>"),
            "/a.pdf": answer(pdf(line("Prices", 700), link="/get"), kind="application/pdf"),
            "/get": answer(docx("Contract"), kind=DOWNLOAD),
            "/terms": linking("terms"),
            "/bad.pdf": answer(b"%PDF-1.7", kind="application/pdf"),
        }
    )
    result = crawl(web / "")
    assert result.titles == ["Contract", "Prices", "home", "terms"]
    assert (result["/bad.pdf"].outcome, result["/bad.pdf"].error.code) == ("ok", "document_broken")
    assert result.status.incomplete == ["1 document could not be read; each record's error says why"]


def test_a_download_is_read_only_if_it_is_text_of_a_bearable_size(crawl, site):
    files = {
        "/text": answer("a: 1\n" * 500, kind=DOWNLOAD),
        "/packed": answer(gzip.compress(b"a: 1\n" * 1000), kind=DOWNLOAD, Content_Encoding="gzip"),
        "/binary": answer(b"\x7fELF\0\0", kind=DOWNLOAD),
        "/large": answer("a" * 20_000, kind=DOWNLOAD),
    }
    web = site({"/": linking("home", *files)} | files)
    result = crawl(web / "", max_body_bytes=10_000)
    assert [(result[path].outcome, bool(result[path].raw_sha256)) for path in files] == [
        *[("ok", True)] * 2,
        *[("ok", False)] * 2,
    ]


@pytest.mark.parametrize(
    ("markup", "is_followed"),
    [
        ('<meta http-equiv=REFRESH content="3;URL={0}">We have moved <a href="{0}">here</a>', True),
        ('<noscript><meta http-equiv=refresh content="0;url={0}"></noscript>', False),
        ('<meta http-equiv=refresh content="600;url={0}">', False),
        ('<meta http-equiv=refresh content="0;url={0}"><p>' + "word " * 100, False),
    ],
    ids=range(4),
)
def test_a_seed_that_only_refreshes_is_a_redirect(crawl, site, markup, is_followed):
    new = site({"/new": linking("new")}, address=OTHER)
    web = site({"/": answer("<title>old</title>" + markup.format(new / "new"))})
    assert crawl(web / "").titles == (["new"] if is_followed else ["old"])


def test_a_server_with_an_older_cipher(crawl, site, tmp_path):
    tls = certificate_for("localhost", tmp_path / "cert.pem")
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("ECDHE-ECDSA-AES256-SHA")
    assert crawl(site({"/": linking("home")}, tls=tls) / "", insecure=True).titles == ["home"]


def test_tls_is_as_strict_as_a_browser():
    context = tls_context(verify=True)
    names = {cipher["name"] for cipher in context.get_ciphers()}
    assert {"AES128-SHA", "AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"} <= names
    assert not [name for name in names if any(weak in name for weak in ("RC4", "DES", "NULL", "MD5"))]
    assert not context.verify_flags & ssl.VERIFY_X509_STRICT
    assert not [each for each in tls_context(verify=True, dhe=False).get_ciphers() if each["name"].startswith("DHE")]


@pytest.mark.parametrize(
    ("url", "headers", "is_changed"),
    [
        ("https://a.example/v1.4/app.zip", {"etag": "2", "last-modified": "June"}, True),
        ("https://a.example/v1.4/app.zip", {"etag": "2", "last-modified": "May"}, False),
        ("https://a.example/v1.4/app.zip", {"last-modified": "June", "date": "June"}, False),
        ("https://a.example/v1.5/app.zip", {}, True),
        ("https://a.example/v1.4/app.zip", {"content-disposition": 'attachment; filename="app-2.zip"'}, True),
        ("https://mirror.example/pub/v1.4/app.zip?sig=1", {"etag": "2", "last-modified": "June"}, False),
    ],
)
def test_an_unread_file_is_judged_by_its_name_and_validators(url, headers, is_changed):
    old = Sighting("https://a.example/v1.4/app.zip", {"etag": "1", "last-modified": "May"})
    assert bool(sign_of_change(old, Sighting(url, headers))) == is_changed
