"""Version 1 of the fingerprint, pinned to what the first release computed for these inputs."""

import pytest

from syndscrapy.change.meaning import Rules, first_fingerprint, read_meaning

PAGE = f"""<title>Kettle</title><script type=application/ld+json>{{"offers":{{"price":"8.50"}}}}</script>
<nav><a href=/>Home</a></nav><div class=intro-header>{"Hammered from one sheet. " * 9}</div><h1>Kettle</h1>
<p>{"Tinned inside. " * 40}<img src=/a.png alt=Front> <a href="/cdn-cgi/l/email-protection#10715072">Write</a></p>
<table><tr><td><svg role=img aria-label=Yes></svg></table><form><p hidden><label>Name<input></label></p></form>
<h2>Recently viewed</h2><ul><li><a href=/pan>Pan</a></ul><x-a><template shadowrootmode=open>£8</template></x-a>"""
FEED = "<rss><channel><title>News</title><item><title>One</title></item></channel></rss>"


@pytest.mark.parametrize(
    ("body", "media", "rules", "released"),
    [
        (PAGE, "text/html", Rules(), "56b0bca38761b10d"),
        (PAGE, "text/html", Rules(watch_selector="p, table"), "5ff3e1dc52fba6e7"),
        (FEED, "application/rss+xml", Rules(), "b6a4f45c303f64a8"),
    ],
    ids=["page", "watched", "feed"],
)
def test_it_is_as_the_release_made_it(body, media, rules, released):
    given = body.encode(), media, "https://shop.example/", "utf-8", rules
    assert first_fingerprint(*given)[:16] == released != read_meaning(*given).fingerprint[:16]
