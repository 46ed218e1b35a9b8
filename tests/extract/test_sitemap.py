import gzip
import random
from contextlib import suppress

import pytest

from syndscrapy.extract.sitemaps import reader as sitemap
from syndscrapy.extract.sitemaps import text as sitemap_text
from syndscrapy.extract.sitemaps.reader import Listed, NotASitemapError, SitemapError, read_sitemap
from syndscrapy.policy.urls import resolve

HERE = "http://a.test/maps/sitemap.xml"
A, B = "http://a.test/a", "http://a.test/b?x=1&copy=2"
ESCAPED = B.replace("&", "&amp;")


def urlset(*locations):
    return "<urlset xmlns='x'>" + "".join(f"<url><loc>{loc}</loc></url>" for loc in locations) + "</urlset>"


def read(body):
    return list(read_sitemap(body.encode() if isinstance(body, str) else body, HERE))


def until_error(body):
    found = []
    with pytest.raises(SitemapError) as caught:
        for listed in read_sitemap(body, HERE):
            found.append(listed.url)
    assert not isinstance(caught.value, NotASitemapError)
    return found, str(caught.value)


PLAIN = urlset(A, ESCAPED)
FORMS = {
    "plain": PLAIN,
    "blank lines": '\ufeff\n\n <?xml version="1.0"?>' + urlset(f"\n {A}\n", ESCAPED),
    "server warning": "<br /><b>Warning</b>: headers already sent<br />\n" + PLAIN,
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 unmarked": PLAIN.encode("utf-16-be"),
    "utf-16 in name only": '<?xml version="1.0" encoding="UTF-16"?>' + PLAIN,
    "upper case": f"<URLSET><URL><LOC>{A}</LOC></URL><Url><Loc>{B}</Loc></Url></URLSET>",
    "prefixed": PLAIN.replace("<", "<s:").replace("<s:/", "</s:"),
    "cdata": urlset(A, f"http://a.test/<![CDATA[{B[14:]}]]>"),
    "bare ampersand": urlset(A, B),
    "numbered references": urlset("http://a.test/&#x61;", B.replace("&", "&#38;")),
    "relative": urlset("//a.test/a", "../b?x=1&amp;copy=2", "", "mailto:a@a.test"),
    "comments": "<!-- <html> -->" + PLAIN.replace("<url>", "<!-- <url><loc>/no</loc></url> --><url>"),
    "images": PLAIN.replace("<loc>", "<i:image><i:loc>/no</i:loc></i:image><image><loc>/no</loc></image><loc>"),
    "unclosed entries": PLAIN.replace("</url>", ""),
    "no entries": PLAIN.replace("<url>", "").replace("</url>", ""),
    "gzip": gzip.compress(PLAIN.encode()) + b"\n",
    "gzip twice": gzip.compress(gzip.compress(PLAIN.encode())),
    "gzip members": gzip.compress(PLAIN[:50].encode()) + gzip.compress(PLAIN[50:].encode()),
    "text": f"\ufeff# pages\r{A} \r\n\r\n  {B}",
    "rss": f"<rss><channel><link>/no</link><image><link>/no</link></image><item><guid>http://a.test/no</guid>"
    f"<description><![CDATA[<!DOCTYPE html><link>/no</link>]]></description><link>{A}</link></item>"
    f"<item><guid>17</guid></item><item><guid>{ESCAPED}</guid></item></channel></rss>",
    "rss 1.0": f"<rdf:RDF><channel><link>/no</link><items/></channel><item rdf:about='x'><link>{A}</link></item>"
    f"<item><link>{B}</link></item></rdf:RDF>",
    "atom": '<feed xml:base="http://a.test/x/"><link href="/no"/><entry><source><link href="/no"/></source>'
    '<link rel="edit" href="/no"/><link title="a > b" href="../a"/><link href="/no"/></entry>'
    "<entry xml:base='/'><link href='b?x=1&amp;copy=2' rel='alternate'/></entry></feed>",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pages(form):
    assert read(FORMS[form]) == [Listed(A, None, False), Listed(B, None, False)]


@pytest.mark.parametrize("form", ["cdata", "comments", "rss", "atom"])
def test_it_does_not_matter_where_a_piece_ends(form):
    for padding in range(sitemap_text.PIECE - len(FORMS[form]), sitemap_text.PIECE, 1 if form == "cdata" else 3):
        assert [listed.url for listed in read(" " * padding + FORMS[form])] == [A, B]


def test_an_index_lists_sitemaps():
    body = f"<sitemapindex><sitemap><loc>{A}</loc><lastmod>2026-05-01</lastmod></sitemap><sitemap>\n{B}\n</sitemap>"
    assert read(body + "</sitemapindex>") == [Listed(A, "2026-05-01", True), Listed(B, None, True)]


@pytest.mark.parametrize("start", ["", "<?xml version='1.0' encoding='ISO-8859-1'?>"])
def test_latin_1_is_read_declared_or_not(start):
    assert read((start + urlset("/café")).encode("latin-1"))[0].url == "http://a.test/caf%C3%A9"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (" 2026-05-01 ", "2026-05-01"),
        ("2026-05", "2026-05"),
        ("2026-05-01T10:20Z", "2026-05-01T10:20:00Z"),
        ("2026-05-01 10:20:30", "2026-05-01T10:20:30"),
        ("2026-05-01T10:20:30&#43;0200", "2026-05-01T10:20:30+02:00"),
        ("Fri, 01 May 2026 10:20:30 GMT", "2026-05-01T10:20:30Z"),
        ("2026-05-01T10:20:30+00:00", "2026-05-01T10:20:30Z"),
        ("2026-02-30", None),
        ("0000-00-00", None),
        ("yesterday", None),
    ],
)
def test_dates(given, expected):
    assert read(f"<urlset><url><lastmod>{given}</lastmod><loc>/</loc></url></urlset>")[0].last_modified == expected
    assert read(f"<rss><item><link>/</link><pubDate>{given}</pubDate></item></rss>")[0].last_modified == expected


@pytest.mark.parametrize("body", ["<urlset/>", "<urlset></urlset>", "<rss><channel/></rss>"])
def test_an_empty_list_is_no_error(body):
    assert read(body) == []


@pytest.mark.parametrize("body", ["", " \n", "Not found", f"<!DOCTYPE html>\n{A}\n", f"<p>\n{A}\n", "{}", b"\0\xff"])
def test_other_bodies_are_no_sitemaps(body):
    with pytest.raises(NotASitemapError):
        read(body)


def test_a_dtd_is_refused():
    body = '<!DOCTYPE u [<!ENTITY e "/no">]>' + urlset("&e;")
    assert until_error(body.encode()) == ([], "it declares a DTD or entities")


def test_an_unfinished_escape_sequence_is_refused():
    body = b'<?xml encoding="iso-2022-jp"?><urlset>\x1b' + b"(" * 10
    assert until_error(body) == ([], "it is not valid iso2022_jp")


def test_a_base_longer_than_any_url_is_refused():
    body = f"<urlset><loc>{A}</loc><url xml:base='/{'a' * 8000}/'><loc>b</loc></url></urlset>"
    assert until_error(body.encode()) == ([A], "its xml:base is over 8,000 characters")


def test_half_a_url_is_not_listed():
    assert until_error(PLAIN[: PLAIN.index("copy")].encode()) == ([A], "it is cut off")
    assert until_error(gzip.compress(PLAIN.encode())[:-6]) == ([A, B], "its gzip data is cut off")


def test_bounds_are_reported_after_what_came_before(monkeypatch):
    monkeypatch.setattr(sitemap_text, "MAX_SITEMAP_BYTES", 2**20)
    bomb = gzip.compress(PLAIN.replace("</url>", "</url>" + " " * 2**21, 1).encode())
    assert until_error(bomb) == ([A], "it is over 1 MiB")
    monkeypatch.setattr(sitemap, "MAX_SITEMAP_URLS", 2)
    assert len(read(PLAIN)) == 2
    assert until_error(urlset(A, B, A).encode()) == ([A, B], "it lists over 2 URLs")


def test_damage_gives_web_urls_or_a_sitemap_error():
    chance = random.Random(1)
    bodies = [body.encode() if isinstance(body, str) else body for body in FORMS.values()]
    for _ in range(2000):
        body = bytearray(chance.choice(bodies))
        for _ in range(3):
            at = chance.randrange(len(body))
            body[at : at + chance.randrange(4)] = chance.choice([b"<", b"&#0;", b"<!--", b"'", chance.randbytes(2)])
        with suppress(SitemapError):
            for listed in read_sitemap(bytes(body), HERE):
                assert listed.url.startswith(("http://", "https://")) and listed.url.isascii()


def test_urls_are_what_the_whatwg_parser_makes_of_them():
    chance = random.Random(2)
    parts = [*"/./?#a%\\'~= é", "..", "%2e"]
    urls = ["http://a.test/" + "".join(chance.choices(parts, k=5)) + "z" for _ in range(3000)]
    assert [listed.url for listed in read(urlset(*urls))] == [resolve(url) for url in urls]
