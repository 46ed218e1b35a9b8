import random

import pytest

from syndscrapy.extract.content.readable import to_markdown, to_text
from syndscrapy.extract.html.structured import read_structured

URL = "https://shop.example/docs/wiring"
PROSE = "A lamp is wired from the plug upwards, and each joint is checked before the next one is made. "


def markdown(html):
    return to_markdown(html.encode(), URL, "utf-8")


def text(html):
    return to_text(html.encode(), URL, "utf-8")


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>A</h2><ol start=3><li>b<ul><li>c</ul></ol>", "## A\n\n3. b\n   - c"),
        ('<base href="/x/"><a href="y#z">a</a> <a href="javascript:f()">b</a>', "[a](https://shop.example/x/y#z) b"),
        ('<p>a <img src="data:," data-src="/l.png" alt="L">', "a ![L](https://shop.example/l.png)"),
        ('<div class="highlight-python3"><div><pre><b>if</b> a:\n  b</pre></div></div>', "```python3\nif a:\n  b\n```"),
        ('<pre data-lang="c++"><div>a</div><div> b<br>c</div></pre>', "```c++\na\n b\nc\n```"),
        ("<pre>```\n&lt;b&gt;</pre>", "````\n```\n<b>\n````"),
        ('<p>x<a href="#n"><sup>[a]</sup></a>', f"x[\\[a\\]]({URL}#n)"),
        ("<p>the <em><code>N</code></em>th<b> big</b> one", "the `N`th **big** one"),
        ("<p>&lt;script&gt;", "\\<script>"),
        ("<table><tr><td><h2>A</h2><p>b<td>c</table>", "## A\n\nb\n\nc"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2><ul><li>c<li>d</ul><td><pre>e\nf</pre><tr><td>g|h</table>",
            "| a | b |\n| --- | --- |\n| c<br>d | `e`<br>`f` |\n|  | g\\|h |",
        ),
        ("<a href=x><table><tr><th>a<th>b</table></a>", "| a | b |\n| --- | --- |"),
        ("", ""),
        ("<frameset></frameset>", ""),
    ],
)
def test_markdown(html, expected):
    assert markdown(html) == expected


def test_text_keeps_the_layout_that_carries_meaning():
    html = "<h1>A <i>b</i>c</h1><ul><li>d<li>e</ul><pre>f\n  g</pre><table><tr><th>h<th>i<tr><td><td>k</table><p>l<br>m"
    assert text(html) == "A bc\n\nd\ne\n\nf\n  g\n\nh\ti\n\tk\n\nl\nm"


def test_an_article_loses_its_furniture_and_keeps_its_title():
    found = text(
        f"<header><a href=/>Home</a></header><div class=has-sidebar><h1>Wiring</h1><div><p>{PROSE * 9}</p>"
        "<p hidden>Secret</p><div role=tabpanel hidden>Second tab</div><div class=shareBar>Share</div></div>"
        f"<div class=sidebar>Popular</div><div id=comments><p>First! {PROSE}</div></div><footer>Rights</footer>"
    )
    assert found == f"Wiring\n\n{(PROSE * 9).strip()}\n\nSecond tab"


def test_a_thread_is_all_comments():
    posts = "".join(f"<div class=comment><p>Post {n}. {PROSE}</div>" for n in range(9))
    assert text(f"<nav>Forum</nav><h1>Help</h1><div class=comments>{posts}</div>").count("Post") == 9


def test_a_listing_keeps_its_links_and_a_product_its_price():
    cards = "".join(f"<li><a href=/{n}>Brass lamp number {n}</a> $5" for n in range(20))
    assert markdown(f"<nav>Menu</nav><h1>Lamps</h1><p>{PROSE}<ul>{cards}</ul>").count("[Brass") == 20
    assert "$49" in text(f"<div><div><h1>Lamp</h1><b>$49</b></div><div><p>{PROSE * 9}</div></div>")


def test_a_manual_keeps_its_short_sections_and_tables():
    table = "<div class=filter-table><table><tr><th>Key<td>Value</table></div>"
    found = text(f"<section><h1>A</h1><p>{PROSE * 40}</section><section id=cookies><h2>B</h2><p>{PROSE}</section>")
    assert "\nB\n" in found
    assert "Key\tValue" in text(f"<div><p>{PROSE * 40}</div>{table}")


def test_a_page_for_readers_without_scripts_is_read_but_a_notice_is_not():
    assert text(f"<body><noscript><p>{PROSE * 9}</p></noscript>").startswith("A lamp")
    assert text("<body><noscript>Turn on JavaScript</noscript><p>Lamp") == "Lamp"


@pytest.mark.parametrize("tag", ["div", "blockquote", "ul><li", "table><tr><td", "b", "pre"])
def test_deep_nesting_neither_crashes_nor_swells(tag):
    html = f"<{tag}>x" * 1500
    assert text(html).count("x") == markdown(html).count("x") == 1500
    assert len(markdown(html)) < 300_000


def test_any_soup_of_tags_keeps_its_words():
    rng = random.Random(1)
    tags = ["p", "div", "table", "tr", "td", "th", "caption", "pre", "code", "ul", "li", "b", "em", "h1", "h2", "br"]
    for _ in range(300):
        html = "".join(f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}>{rng.choice(['', 'z '])}" for _ in range(25))
        assert text(f"<main>{html}").count("z") == markdown(f"<main>{html}").count("z") == html.count("z"), html


def test_structured_data_in_any_encoding():
    html = (
        '<meta charset="latin1"><div itemscope itemtype="https://schema.org/Product"><b itemprop="name">Café</b></div>'
        '<p class="h-card"><a class="p-name u-url" href="/me">Zoé</a></p>'
        '<p vocab="https://schema.org/" typeof="Person"><b property="name">Léa</b></p>'
    )
    found = read_structured(html.encode("cp1252"), URL, "cp1252")
    assert found["microdata"][0]["properties"] == {"name": "Café"}
    assert found["microformats"][0]["properties"] == {"name": ["Zoé"], "url": ["https://shop.example/me"]}
    assert [{"@value": "Léa"}] in [node.get("https://schema.org/name") for node in found["rdfa"]]
    assert found["errors"] == []


@pytest.mark.parametrize("count", [400, 3000])
@pytest.mark.parametrize("frame", ["{}", "<main>{}</main>", '<nav><a href="/">Home</a></nav><div>{}</div>'])
def test_a_text_as_long_as_a_book_is_kept_to_its_end(count, frame):
    forms = ["<p>{}</p>", "<blockquote>{}</blockquote>", '<p class="note">{}</p>', "<ol><li>{}</li></ol>"]
    sentence = "The shade of lamp {} is cut from linen, sewn by hand, and fitted to a frame of drawn brass wire. "
    blocks = "".join(forms[n % 4].format(sentence.format(n) * 3) for n in range(count))
    text = to_text(frame.format(f"<h1>Lamps</h1>{blocks}").encode(), "http://a.test/", "utf-8")
    assert text.count("The shade of lamp") == 3 * count
