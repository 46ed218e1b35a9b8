"""What libraries generate reads as it is meant, in text and in Markdown."""

import random

import pytest

from syndscrapy.extract.content.readable import to_markdown, to_text
from syndscrapy.extract.html.document import Document

URL = "https://shop.example/docs/wiring"
PROSE = "A lamp is wired from the plug upwards, and each joint is checked before the next one is made. "
SQUARE = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"


def markdown(html):
    return to_markdown(f"<main>{html}</main>".encode(), URL, "utf-8")


def text(html):
    return to_text(f"<main>{html}</main>".encode(), URL, "utf-8")


def document(html):
    return Document(html.encode(), URL, "utf-8")


@pytest.mark.parametrize(
    ("html", "tex"),
    [
        (SQUARE, "x^{2}"),
        ("<math><mfrac><mn>1</mn><msqrt><mi>y</mi></msqrt></mfrac></math>", r"\frac{1}{\sqrt{y}}"),
        ('<math alttext="x squared plus one"><msup><mi>x</mi><mn>2</mn></msup></math>', "x^{2}"),
        (
            "<span class=katex><span class=katex-mathml><math><semantics><mi>a</mi><annotation encoding="
            "application/x-tex>a_{[i]}*b*c</annotation></semantics></math></span>"
            "<span class=katex-html>ai</span></span>",
            "a_{[i]}*b*c",
        ),
        (f"<mjx-container><svg></svg><mjx-assistive-mml>{SQUARE}</mjx-assistive-mml></mjx-container>", "x^{2}"),
        ('<mjx-container><mjx-math data-latex="k^3"><mjx-c>k</mjx-c></mjx-math></mjx-container>', "k^3"),
        (
            "<span class=MathJax_Preview>v</span><span class=MathJax><nobr>v2</nobr></span>"
            "<script type=math/tex>v^2</script>",
            "v^2",
        ),
        (
            '<span class=mwe-math-element><span style="display:none"><math alttext="{\\displaystyle e^{t}}"></math>'
            "</span><img src=/e.svg alt=e></span>",
            "e^{t}",
        ),
        ('<img class=latex src="/latex.php?latex=r" alt="\\pi r^2">', r"\pi r^2"),
        ('<span class=ql-formula data-value="m_1"><span class=katex>m1</span></span>', "m_1"),
        ('<span class="math inline">\\(a_1 + b_1\\)</span>', "a_1 + b_1"),
        ("<math-renderer>$n!$</math-renderer>", "n!"),
        (f"<span class=math>{SQUARE}</span>", "x^{2}"),
    ],
)
def test_a_formula_stands_once_as_tex(html, tex):
    assert text(f"<p>So {html} holds") == markdown(f"<p>So {html} holds") == f"So ${tex}$ holds"


def test_tex_in_running_text_is_a_formula_only_where_a_script_will_typeset_it():
    html = r"<p>Pay $5 or $6 for \(a_{[i]} * b\), not <code>\(c\)</code>: \[x \\[2pt] y\] as $$z$$"
    shown = markdown(f"<script src=/mathjax/tex-chtml.js></script>{html}")
    assert shown.split("\n\n") == [r"Pay $5 or $6 for $a_{[i]} * b$, not `\(c\)`:", r"$$x \\[2pt] y$$", "as", "$$z$$"]
    assert r"for \(a_{[i]} * b\)" in text(html)


def test_a_displayed_formula_has_a_line_and_none_can_open_a_tag():
    assert markdown('a<script type="math/tex; mode=display">x\n= 1</script>b') == "a\n\n$$x = 1$$\n\nb"
    assert markdown('<script type="math/tex"><img src=x>[a](b)</script>') == "$< img src=x>[a] (b)$"
    assert text('<div class=math><p>Sums</div><p data-math="true">Kept') == "Sums\n\nKept"


@pytest.mark.parametrize(
    "html",
    [
        "<table class=highlighttable><tr><td class=linenos><div><pre>1\n2</pre></div><td><pre>a\n  b</pre></table>",
        "<table><tr><td class=gutter><pre><span>1</span><br><span>2</span></pre><td><pre>a<br>  b</pre></table>",
        "<table><tr><td><pre>1\n2</pre><td><pre>a\n  b</pre></table>",
        "<pre><code><table><tr><td class=hljs-ln-numbers><td class=hljs-ln-code>a"
        "<tr><td class=hljs-ln-numbers><td class=hljs-ln-code>  b</table></code></pre>",
        "<table><tr><td data-line-number=1><td class=code>a<tr><td data-line-number=2><td class=code>  b</table>",
        "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span>  b</pre>",
        '<pre><span style="user-select:none"> 9</span>a\n<span style="user-select:none">10</span>  b</pre>',
        "<pre><code><span class=line>a</span><span class=line>  b</span></code></pre>",
        "<pre><div>shell<button>Copy code</button></div><div><code>a\n  b</code></div></pre>",
        "<pre><span class=copy-btn>Copy</span>a\n  b</pre>",
        "<div><div><button>Copy</button></div><pre>a\n  b</pre></div>",
        "<div><div class=gutter><span>1</span><span>2</span></div><pre>a\n  b</pre></div>",
        '<div><code class="whitespace-pre">a\n  b</code></div>',
        '<div style="white-space: pre; font-family: monospace">a\n  b</div>',
        "<div class=cm-content><div class=cm-line>a</div><div class=cm-line>  b</div></div>",
    ],
)
def test_a_listing_is_its_code_alone(html):
    assert markdown(html) == "```\na\n  b\n```"
    assert text(html) == "a\n  b"


def test_numbers_and_words_that_belong_to_the_content_stay():
    assert text("<table><tr><td>1<td><code>on</code><tr><td>2<td><code>off</code></table>") == "1\ton\n2\toff"
    assert text("<pre class=line-numbers><code class=copy>12\n34</code></pre>") == "12\n34"
    assert markdown("<p>Run <code>a\nb</code> now") == "Run `a b` now"


@pytest.mark.parametrize(
    ("icon", "shown"),
    [
        ("<svg><title>Included</title></svg>", "Included"),
        ("<svg aria-hidden=true></svg><span class=sr-only>Not included</span>", "Not included"),
        ('<span title="Planned"><svg></svg></span>', "Planned"),
        ('<i class="fa fa-check"></i>', "✓"),
        ('<i class="bi bi-x-lg"></i>', "✗"),
        ('<svg class="lucide lucide-x"></svg>', "✗"),
        ('<svg><use href="/sprite.svg#icon-tick"></use></svg>', "✓"),
        ("<svg data-testid=CloseIcon></svg>", "✗"),
        ("<span class=material-symbols-outlined>check_circle</span>", "✓"),
        ("<img src=/y.png alt=Yes>", "Yes"),
        ("<img src=/img/green-tick.svg alt>", "✓"),
        ("<img src=cross.png>", "✗"),
        ("<input type=checkbox disabled checked>", "✓"),
        ("<input type=checkbox disabled>", "✗"),
        ('<i class="fa fa-user fa-2x"></i>Ann', "Ann"),
    ],
)
def test_an_icon_in_a_cell_says_what_it_means(icon, shown):
    assert text(f"<table><tr><th>Repair<td>{icon}</table>") == f"Repair\t{shown}"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p><mat-icon>place</mat-icon>Leeds <span class=icon-text aria-hidden=true>Open now</span>", "Leeds Open now"),
        ("<p>10<sup>-3</sup> m<sup>2</sup> CO<sub>2</sub> 2<sup>k+1</sup> 1<sup>st</sup>", "10⁻³ m² CO₂ 2^(k+1) 1st"),
        ('<p>10<span style="vertical-align: super">6</span>', "10⁶"),
        ("<p><ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ", "東京へ"),
    ],
)
def test_words_do_not_run_together(html, expected):
    assert text(html) == markdown(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        '<img alt=L src="data:," data-original=/l.jpg>',
        '<img alt=L src=/blank.gif data-srcset="/s.jpg 300w, /l.jpg 900w">',
        "<img alt=L data-hi-res-src=/l.jpg>",
        '<picture><source srcset="/l.jpg"><img alt=L></picture>',
        '<img alt=L src="data:,"><noscript><img alt=L src=/l.jpg></noscript>',
        "<img alt=L data-src=/l.jpg><noscript><img alt=L src=/l.jpg></noscript>",
        "<span></span><noscript><img alt=L src=/l.jpg></noscript><noscript><img alt='' width=1 src=/t></noscript>",
        "<amp-img alt=L src=/l.jpg></amp-img>",
    ],
)
def test_a_lazy_image_has_its_real_address_once(html):
    assert markdown(html) == "![L](https://shop.example/l.jpg)"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol><li>a</li><ul><li>b</li><ol><li>c</ol></ul><li>d</ol>", "1. a\n   - b\n     1. c\n2. d"),
        ("<ol><div><li>a</li></div><div><li>b</li></div></ol>", "1. a\n2. b"),
        ("<div><li>a</li> <li>b</li></div>", "- a\n- b"),
        ("<h3><p>Two</p>lines<a href=#x>#</a></h3>", "### Two lines"),
        ("<div role=heading aria-level=4>Plugs</div>", "#### Plugs"),
    ],
)
def test_irregular_lists_and_headings(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<x-a><template shadowrootmode=open>It <slot name=v>was</slot> <slot></slot></template>9<b slot=v>is</b></x-a>",
        "<x-a><template shadowrootmode=closed>It <x-b><template shadowroot=open>is 9</template></x-b></template></x-a>",
        'It <!--$?--><template id="B:0"></template><!--$-->a<!--/$-->wait<!--/$--> 9'
        '<div hidden id="S:0">is</div><script>$RC("B:0","S:0")</script>',
        'It <!--$?--><template id="B:0"></template>wait<!--/$--><div hidden id="S:0">is <template id="P:1"></template>'
        '</div><div hidden id="S:1">9</div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>',
        'It <template id="pl-0"></template>wait<!--pl-0--> 9<template id="0">is</template>',
        "It <!--bl:3-->wait<!--/bl:3--> 9<blazor-ssr><template blazor-component-id=3>is</template></blazor-ssr>",
        "It <span data-big-pipe-placeholder-id=k></span> 9<script type=application/vnd.drupal-ajax "
        'data-big-pipe-replacement-for-placeholder-with-id=k>[{"command":"insert","data":"is"}]</script>',
        "It <span class=__cf_email__ data-cfemail=016872>[email protected]</span> 9<template>not shown</template>",
    ],
)
def test_a_page_is_put_together_as_a_browser_would(html):
    assert text(html) == "It is 9"
    assert document(html).content.text.split() == ["It", "is", "9"]


def test_links_come_from_shadow_roots_and_embedded_documents():
    page = document(
        "<p><template shadowrootmode=open><a href=a></a></template></p><object data=b.docx></object>"
        "<embed src=/film.mp4><embed src=c type=application/pdf><iframe src='/js/viewer.html?file=..%2Fd.pdf'></iframe>"
        "<a href=/cdn-cgi/l/email-protection#0160></a>"
    )
    assert [link.removeprefix("https://shop.example/") for link in page.links] == [
        *("docs/a", "docs/b.docx", "docs/c", "js/viewer.html?file=..%2Fd.pdf", "d.pdf")
    ]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("<html lang=pt_BR><meta name=Description content=' A\n lamp '>", ("A lamp", "pt-BR")),
        ("<meta property=og:description content=B><meta http-equiv=content-language content='de, en'>", ("B", "de")),
        ("<html lang='{{ lang }}'><meta name=description content=''>", (None, None)),
    ],
)
def test_description_and_language(head, expected):
    assert (document(head).description, document(head).language) == expected


def test_json_ld_that_was_escaped_as_html():
    assert document("<script type=application/ld+json>{&#34;a&#34;:&#34;b&amp;c&#34;}</script>").json_ld == [
        {"a": "b&c"}
    ]


def test_a_section_named_after_its_topic_stays_and_a_banner_goes():
    found = text(
        f"<h1>Privacy</h1><p>{PROSE * 5}<div class=cookie-policy><p>Kept. {PROSE}</div><p class=cookie-banner>{PROSE}"
    )
    assert (found.count("A lamp"), "Kept" in found) == (6, True)


def test_a_short_page_loses_a_footer_that_outweighs_it():
    page = f"<div><h1>Closed</h1><p>Back on Monday</div><div id=footer>{PROSE * 6}</div>"
    assert to_text(page.encode(), URL, "utf-8") == "Closed\n\nBack on Monday"


def test_any_soup_of_such_markup_is_read():
    rng = random.Random(2)
    tags = [
        *(
            "math",
            "msup",
            "sup",
            "pre",
            "code",
            "table",
            "td class=gutter",
            "ul",
            "li",
            "h2",
            "slot",
            "noscript",
            "img",
        ),
        *("template shadowrootmode=open", "template id=pl-1", "template id=1", "span class=katex", "svg", "button"),
    ]
    for _ in range(200):
        html = "".join(
            f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}>{rng.choice(['', '1', 'z '])}" for _ in range(20)
        )
        assert "start" in text(f"<p>start</p>{html}")
        assert "\ufdd0" not in markdown(html)


def test_struck_text_that_starts_with_a_space_is_still_struck():
    assert markdown("<p>Now £49, was<del> £89</del>") == "Now £49, was ~~£89~~"


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<ol reversed><li>a<li>b<li>c</ol>", ["3. a", "2. b", "1. c"]),
        ("<ol reversed start=10><li>a<li value=5>b<li>c</ol>", ["10. a", "5. b", "4. c"]),
        ("<ol><li>a<li value=7>b<ol reversed><li>x<li>y</ol><li>c</ol>", ["1. a", "7. b", "2. x", "1. y", "8. c"]),
    ],
)
def test_a_list_keeps_the_numbers_that_a_browser_shows(html, lines):
    assert [line.strip() for line in markdown(html).splitlines() if line.strip()] == lines
