import json
import random
from contextlib import suppress

import pytest

from syndscrapy.errors import UsageError
from syndscrapy.inputs.cookie_file import read_cookie_file
from syndscrapy.policy.cookies import Cookie, cookie_header, parse_set_cookie

URL = "https://www.shop.co.uk/a/b?c=/d"


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ('n = "a=b" ', {"name": "n", "value": '"a=b"', "domain": "www.shop.co.uk", "path": "/a", "expires": None}),
        ("n=v; DOMAIN=Shop.co.uk; path=/; Secure", {"domain": ".shop.co.uk", "path": "/", "secure": True}),
        ("n=v; Expires=Thu, 01-Jan-70 00:00:10 GMT", {"expires": 10}),
        ("n=v; expires=Fri Jan  2 00:00:00 1970", {"expires": 86_400}),
        ("n=v; Max-Age=5; Expires=Thu, 01 Jan 1970 00:00:10 GMT", {"expires": 105}),
        ("n=v; Expires=31 Feb 2030 00:00:00; Max-Age=soon", {"expires": None}),
        ("n=v; Domain=co.uk", None),
        ("n=v; Domain=op.co.uk", None),
        ("n=v; Domain=a.www.shop.co.uk", None),
        ("n=a\x00b", None),
    ],
)
def test_set_cookie(line, facts):
    cookie = parse_set_cookie(line, URL, 100)
    assert cookie is None if facts is None else facts.items() <= vars(cookie).items()


def test_path_and_scheme_decide_where_a_cookie_goes():
    cookie = Cookie("n", "v", "h.example", "/a", secure=True)
    urls = ["https://h.example/a", "https://h.example/a/b", "https://h.example/ab", "http://h.example/a"]
    assert list(map(cookie.is_for, urls)) == [True, True, False, False]
    assert cookie_header([Cookie("top", "1", "h.example"), cookie]) == "n=v; top=1"


COOKIES = [
    Cookie("sid", "a b=é", ".shop.example", "/", 4e9, secure=True, http_only=True, supplied=True),
    Cookie("empty", "", "www.shop.example", "/a", supplied=True),
]
NETSCAPE = (
    "# Netscape HTTP Cookie File\n\n#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t4000000000\tsid\ta b=é\n"
    "www.shop.example\tFALSE\t/a\tFALSE\t0\tempty\t\n"
)
FIRST = {"name": "sid", "value": "a b=é", "domain": ".shop.example", "path": "/", "secure": True, "httpOnly": True}
SECOND = {"name": "empty", "value": "", "domain": "www.shop.example", "path": "/a"}
FILES = {
    "netscape": NETSCAPE,
    "spaces": NETSCAPE.replace("\t", "    "),
    "spreadsheet": NETSCAPE.replace("\t", ";"),
    "fenced": f"```\n{NETSCAPE}```\n",
    "no heading, trimmed": NETSCAPE.split("\n", 2)[2].rstrip(),
    "extension": json.dumps([FIRST | {"expirationDate": 4e9, "hostOnly": False}, SECOND | {"session": True}], indent=1),
    "playwright": json.dumps({"cookies": [FIRST | {"expires": 4e9}, SECOND | {"expires": -1}], "origins": []}),
    "milliseconds": json.dumps([FIRST | {"expiry": 4e12}, SECOND]),
    "lines": json.dumps(FIRST | {"expires": "2096-10-02T07:06:40Z"}, ensure_ascii=False) + "\n" + json.dumps(SECOND),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FILES)
def test_a_cookie_file_however_it_was_saved(form, encoding):
    assert read_cookie_file(FILES[form].replace("\n", "\r\n").encode(encoding)) == COOKIES


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("# nothing\n", "no cookie"),
        ("\nsid=sesame; b=2", "line 2 is not a cookie"),
        ('[{"name": "sid", "value": "sesame"}]', "cookie 1: a cookie needs"),
        ('[{"name": "sid", "value": "sesame\\r\\nX: y", "domain": "a.example"}]', "control character"),
        ('[{"name": "sid", "value": "sesame", "domain": "a.example", "path": "/\\ud800"}]', "control character"),
        ('[{"name": "sid", "value": "sesame"', "not valid JSON"),
    ],
)
def test_a_bad_cookie_file_is_refused_without_showing_a_value(text, problem):
    with pytest.raises(UsageError, match=problem) as caught:
        read_cookie_file(text.encode())
    assert "sesame" not in str(caught.value)


def test_damage_never_yields_a_cookie_that_breaks_its_header():
    chance = random.Random(4)
    for _ in range(2000):
        text = list(chance.choice(list(FILES.values())))
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(["", *'\t\n"{}[],:.-9e\\'])
        cookies = [parse_set_cookie("".join(text), URL, 0)]
        with suppress(UsageError):
            cookies += read_cookie_file("".join(text).encode())
        assert "\n" not in cookie_header(list(filter(None, cookies)))
