"""What fuzz_parsers.py feeds each parser, and what must hold of the result. Only the documented errors are caught."""

import gzip
import json
import tempfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import brotli

from syndscrapy.errors import BadEncodingError, OptionError, TooLargeError, UsageError
from syndscrapy.extract.codings import decompress, zstd
from syndscrapy.extract.fields.matching import Match
from syndscrapy.extract.fields.reader import read_fields
from syndscrapy.extract.fields.types import convert
from syndscrapy.extract.html.charset import decode, find_encoding
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.json_ld import read_json_ld
from syndscrapy.extract.sitemaps import text as sitemap_text
from syndscrapy.extract.sitemaps.reader import SitemapError, read_sitemap
from syndscrapy.inputs.cookie_file import read_cookie_file
from syndscrapy.inputs.proxy_file import read_proxy_file
from syndscrapy.inputs.schema_file import read_schema
from syndscrapy.inputs.seed_file import read_seed_file
from syndscrapy.policy.cookies import CONTROL
from syndscrapy.policy.seeds import parse_seeds, seed_url, split_seeds
from syndscrapy.policy.urls import WEB, resolve
from syndscrapy.settings.proxies import parse_proxy
from syndscrapy.settings.schema import FieldSpec, checked_each, checked_fields, schema_of
from syndscrapy.settings.selectors import TYPES

URL = "https://a.example/b/c"
LIMIT = 5000
CODINGS = ("gzip", "deflate", "br", "zstd")
PRODUCT = (
    '{"@type": "Product", "@id": "#p", "name": "Tea", "offers": [{"price": 3.5, "url": "/t", "of": {"@id": "#p"}}]}'
)
PAGE = Document(
    f'<html lang=de><title>T</title><script type="application/ld+json">{PRODUCT}</script><h1 id=a>Tea</h1><!-- c -->'
    '<ul><li class=p><a href="/x">1.234,50 €</a><li><time datetime=2024-01-02>3</time></ul><svg><a/></svg>'.encode(),
    URL,
    "utf-8",
)
JSON_LD_FIELDS = schema_of(
    ";".join(f"{kind}=jsonld:Product.offers.price:{kind};all_{kind}=jsonld:name@all:{kind}" for kind in TYPES)
)
_SCRATCH = tempfile.TemporaryDirectory()


def _storable(value: Any) -> None:
    json.dumps(value, ensure_ascii=False, allow_nan=False).encode()


def _typed(data: bytes) -> str:
    """As a command line gives it."""
    return data.decode(errors="surrogateescape")


def sitemap(data: bytes) -> None:
    with suppress(SitemapError):
        for listed in read_sitemap(data, URL):
            _storable(listed)
            assert listed.url.startswith(WEB) and listed.url == resolve(listed.url), listed
            if listed.last_modified:
                date.fromisoformat(f"{listed.last_modified}-01-01"[:10])
    text, size = _typed(data), len(data) % 11 + 1
    pieces = (text[start : start + size] for start in range(0, len(text), size))
    assert "".join(sitemap_text.without_sections(pieces)) == "".join(sitemap_text.without_sections([text]))


def json_ld(data: bytes) -> None:
    text = data.decode(errors="replace")
    found, errors = read_json_ld([text])
    _storable(found)
    assert not (found and errors)
    assert read_json_ld([json.dumps(found)]) == (found, 0)
    page = Document(b"", URL, "utf-8")
    page.json_ld = found
    _storable(read_fields(page, JSON_LD_FIELDS))


def _use(fields: str | None, each: str | None = None) -> None:
    """What was accepted is stored, read back and run on a page."""
    if fields:
        assert checked_fields(fields) == fields
        _storable(read_fields(PAGE, schema_of(fields, each)))


def field_syntax(data: bytes) -> None:
    text, _, each = _typed(data).partition("\0")
    try:
        fields, each = checked_fields(text), each and checked_each(each)
    except ValueError as error:
        assert type(error) is ValueError, "the message is not one of ours"
    else:
        _use(fields, each)


def schema_file(data: bytes) -> None:
    path = Path(_SCRATCH.name, "schema")
    path.write_bytes(data)
    try:
        options = read_schema(path)
    except OptionError:
        return
    _use(options["fields"])


def field_values(data: bytes) -> None:
    text = data.decode(errors="replace")
    language, decimal, day_first = (("en", None, None), ("de", None, True), ("", ",", False))[len(data) % 3]
    for kind in TYPES:
        spec = FieldSpec("f", "css", "p", type=kind, decimal=decimal, day_first=day_first)
        try:
            _storable(convert(Match(None, None, text), spec, URL, language))
        except ValueError as error:
            assert type(error.__context__) is ValueError, "the reason is not one of ours"


def seeds(data: bytes) -> None:
    with suppress(UsageError):
        _storable(parse_seeds(split_seeds(_typed(data))).urls)
    try:
        urls = read_seed_file(data)
    except UsageError:
        return
    _storable(urls)
    assert [seed_url(url) for url in urls] == urls


def cookies(data: bytes) -> None:
    with suppress(UsageError):
        for cookie in read_cookie_file(data):
            _storable(vars(cookie))
            assert not CONTROL.search(f"{cookie}{cookie.domain}{cookie.path}")


def proxies(data: bytes) -> None:
    with suppress(UsageError):
        for url in read_proxy_file(data):
            assert url.isascii() and parse_proxy(url).url == url, url


def charset(data: bytes) -> None:
    header, _, body = data.partition(b"\n")
    encoding = find_encoding(body, header.decode("latin-1") or None)
    decode(body, encoding).encode()
    resolve("?é€語", URL, encoding)


def codings(data: bytes) -> None:
    header, _, body = data.partition(b"\n")
    for truncate in (False, True):
        with suppress(BadEncodingError, TooLargeError):
            unpacked = decompress(body, header.decode("latin-1"), LIMIT, truncate=truncate)
            assert len(unpacked) <= LIMIT or unpacked == body


class Target(NamedTuple):
    run: Callable[[bytes], None]
    samples: Sequence[str | bytes]
    #: The fuzzer's dictionary, with spaces between.
    words: str

    @property
    def corpus(self) -> list[bytes]:
        return [sample if isinstance(sample, bytes) else sample.encode() for sample in self.samples]


_JSON = r'{ } [ ] ": ," null true NaN Infinity 1e999 -0.0 \u0000 \ud800 \udc80 \n'
_ODD = "\ufeff \xa0 \u2028 \x85 İ ſ K ß ² ٣ ９ \U0001d7d8"
_URLS = "http:// https:// // :443 :0 [::1] user:pass@ xn-- %2e %00 /../ /./ #/ #!/ ?a= localhost 127.0.0.1 0x7f"
_CHARSETS = (
    "utf-8 utf-16 utf-16be utf-32 utf-7 latin1 shift_jis euc-jp euc-kr gbk gb18030 big5 iso-2022-jp iso-2022-kr "
    "hz-gb-2312 replacement x-user-defined x-mac-cyrillic windows-874 iso-8859-8-i koi8-u idna rot13 \x1b$B \x1b(I"
)
_FIELDS = (
    "css: xpath: jsonld: @all @href ::text ::attr( :text :int :float :money :date :url :not( :has( :nth-child( :is( "
    ":lexbor-contains( // /.. /@* text() comment() node() namespace::* ancestor:: string( count( substring( id( $a div "
    "[0] @type @graph selector css xpath json_ld attribute pattern transform all required day_first type decimal "
    r"(?P<a> (?i) (?a) (?u) (?L) (?<= {2,} \1 \N{"
)
_URLSET = '<?xml version="1.0" encoding="utf-8"?><urlset><url><loc>https://a.example/x?a&amp;b</loc><lastmod>2024-01-02'
_URLSET += "T03:04:05+00:00</lastmod><image:image><loc>/i</loc></image:image></url></urlset>"
_TEXT = b"<p>Some text. " * 500

TARGETS = {
    "sitemap": Target(
        sitemap,
        [
            _URLSET,
            _URLSET.encode("utf-16"),
            gzip.compress(_URLSET.encode()),
            "<s:sitemapindex><!-- a --><s:sitemap><s:loc><![CDATA[/é]]></s:loc></s:sitemap></s:sitemapindex>",
            "<rss><item><guid>http://a.example/</guid><pubDate>Tue, 2 Jan 2024 03:04:05 GMT</pubDate></item></rss>",
            "<feed xml:base='/d/'><entry><link rel='alternate' href='&#233;'/><updated>2024</updated></entry></feed>",
            '<?xml version="1.0" encoding="iso-2022-jp"?><urlset><loc>/語</loc>'.encode("iso-2022-jp"),
            "https://a.example/1\r\nhttp://b.example/2\t2024\n",
        ],
        "<url> </url> <loc> </loc> <lastmod> <item> <link> <source> <rdf:RDF> <!-- --> <![CDATA[ ]]> <!DOCTYPE <html> "
        f"&# &#x &lt; xml:base= -W01 +0100 EST {_URLS} {_CHARSETS} {_ODD}",
    ),
    "json_ld": Target(
        json_ld,
        [PRODUCT, f'<!-- /* a */ {{"@graph": [{PRODUCT},],}}; // b\n[{{"name": ["&amp;", 1, {{"@value": 2}}]}}] -->'],
        f'<!-- --> <![CDATA[ ]]> /* */ // "@type" "@id" "@value" "@graph" "url" &#xD800; &#0; {_JSON} {_ODD}',
    ),
    "field_syntax": Target(
        field_syntax,
        [
            "t=h1!;p=li.p a:money;u=a[href^='/']@href@all:url",
            "x=//li/a/@href;n=xpath:count(.//a):int\0//li",
            "j=jsonld:Product.offers[0].price:float\0ul > li",
            r'{"d": {"css": "time", "attribute": "datetime", "type": "date", "pattern": "(\\d+.*)", "all": true}}',
        ],
        f"{_FIELDS} {_JSON} {_ODD}",
    ),
    "schema_file": Target(
        schema_file,
        [
            "each: li\nfields:\n  a: &a {css: a, type: money, decimal: ','}\n  b:\n    <<: *a\n    required: yes\n",
            'a: !!map {css: !!str "\\U00000061", all: !!bool yes}\nb: {<<: {css: b}}\n',
            "title: h1 # a\n2024: 'time@datetime:date'\n",
            '{"fields": {"t": {"xpath": "//h1", "pattern": "T(.)"}}, "each": "body"}',
        ],
        "!!int !!float !!bool !!timestamp !!binary !!set !!omap !!pairs !!map !!seq !!str !!null !!merge <<: &a *a ? "
        f"--- %YAML %TAG 2024-01-02 0x 0b 1:30 .inf ~ fields: each: \\U \\x {_FIELDS} {_JSON} {_ODD}",
    ),
    "field_values": Target(
        field_values,
        [
            "-1,234.50 USD",
            "19€99",
            "1 234,5e3 kr",
            "3rd of März 2024",
            "May 3, 2024",
            "2024年1月2日",
            "1/2/2024",
            "/a?b",
        ],
        f"$ € £ ¢ R$ KWD % e+99 e-99 million 万 ½ − ٫ ’ to de 0000 000 .- january 20240102t {_URLS} {_ODD}",
    ),
    "seeds": Target(
        seeds,
        [
            "# a\nhttps://a.example/x,y # b\nb.example\n",
            'name;URL\r\n"A; b";http://ann:x@é.example/#/r\r\n'.encode("utf-16"),
            "sep=|\nurl|n\na.example|1\n",
            '["a.example", "http://[::1]:8/"]',
        ],
        f'sep= url "" \t \r {_URLS} {_ODD} \\ud800',
    ),
    "cookies": Target(
        cookies,
        [
            "# a\n#HttpOnly_.a.example\tTRUE\t/\tFALSE\t2000000000\tn\tv\na.example false /p true n v\n",
            '"a.example",0,/,1,,n,"v,w"\n',
            '[{"name": "n", "value": 1, "domain": ".a.example", "path": "/p", "expires": "2030-01-02T03:04:05Z"}]',
            '{"cookies": [{"Name raw": "n", "Content raw": "v", "url": "http://[::1]/", "expiry": 1.4e16}]}',
        ],
        f'"path" "session" "hostOnly" 0001-01-01 9999-12-31 +23:59 ``` \t {_JSON} {_URLS} {_ODD}',
    ),
    "proxies": Target(
        proxies,
        [
            "http://ann:p%40,w@a.example:8080 # a\nb.example:1:ann:pw\nsocks5h://[::1]:1080\n",
            "Host,Port,User,Password,Type\na.example,80.0,ann,pw,socks5\n",
            '["a.example:1", "https://b.example"]',
        ],
        f"socks5:// sep= login ip ``` %ff \t {_JSON} {_URLS} {_ODD}",
    ),
    "charset": Target(
        charset,
        [
            b"text/html; charset=gbk\n\xc4\xe3",
            b"\n<!-- a --><script>b</script><meta charset='koi8-r'>\xc1",
            b'text/html\n<meta http-equiv=content-type content="text/html; charset=big5">\xa4\x40',
            b'application/xml\n<?xml version="1.0" encoding="euc-kr"?>\xb0\xa1',
            b"text/plain\nd\xe9j\xe0 vu \x80 5",
            b"\n\xff\xfea\0",
        ],
        f"<meta charset= <style> {_CHARSETS} {_ODD}",
    ),
    "codings": Target(
        codings,
        [
            b"gzip\n" + gzip.compress(_TEXT[:50]) + gzip.compress(_TEXT),
            b"deflate\n" + zlib.compress(_TEXT),
            b"deflate\n" + zlib.compress(_TEXT[:50])[2:-4],
            b"br\n" + brotli.compress(_TEXT),
            b"zstd\n" + zstd.compress(_TEXT[:50]) + zstd.compress(_TEXT),
            b"gzip, br\n" + brotli.compress(gzip.compress(_TEXT)),
        ],
        " ".join(f"{name}," for name in CODINGS),
    ),
}
