import pytest
from apps import PROSE

from syndscrapy import CrawlConfig
from syndscrapy.core.analysis import analyze


def assessed(markup, prose=PROSE, **options):
    body = f"<nav><a href=/>Home</a></nav><main><h1>Lamp</h1><p>{prose}</p>{markup}</main><script src=/a.js></script>"
    headers = [("Content-Type", "text/html")]
    return analyze(body.encode(), headers, "https://shop.example/a", CrawlConfig(**options), encoding="utf-8").render


@pytest.mark.parametrize(
    "markup",
    [
        '<span class="price"></span>',
        '<div id="productPrice">$0.00</div>',
        '<b itemprop="price">Loading…</b>',
        '<ul id="lamps"> </ul>',
        '<div class="product-grid"></div>',
        "<table><thead><tr><th>Lamp</th></tr></thead><tbody></tbody></table>",
        "<p id=x></p><script>fetch('/a').then(r => document.getElementById('x').append(r))</script>",
    ],
)
def test_a_frame_without_its_main_part_needs_a_browser(markup):
    assert assessed(markup).needed
    assert (assessed(markup, PROSE * 5).needed, assessed(markup, PROSE * 5, render="auto").needed) == (False, True)


@pytest.mark.parametrize(
    "markup",
    ["<div>Loading lamps...</div>", '<div class="spinner"></div>', "<b>{{ price }}</b>", "<div hx-trigger=load></div>"],
)
def test_a_doubtful_sign_counts_only_where_a_render_can_tell(markup):
    assert (assessed(markup).needed, assessed(markup, render="auto").needed) == (False, True)


@pytest.mark.parametrize(
    "markup",
    [
        '<span class="price">19</span><span class="price"></span>',
        '<div id="related-products"></div><div id="comments"></div><div class="ad"></div>',
        '<ul id="results" hidden></ul><button>Buy <span class="spinner"></span></button>',
        "<p>Loading the van takes an hour.</p><code>{{ price }}</code>",
    ],
)
def test_a_whole_page_with_empty_corners_does_not(markup):
    assert assessed(markup, render="auto").reasons == []


@pytest.mark.parametrize(
    ("markup", "is_named"),
    [
        ("<button>Load <b>more</b></button>", True),
        ("<nav class=pagination><a href=#>Show more</a></nav>", True),
        ('<div class="load-more">Mehr laden</div>', True),
        ('<div class="load-more"><a href="?page=2">Load more</a></div>', False),
        ("<button hidden>Load more</button>", False),
        ("<button aria-expanded=false>Show more</button>", False),
    ],
)
def test_a_button_that_hides_the_rest_of_a_list_is_named(markup, is_named):
    render = assessed(markup)
    assert (render.needed, any("behind a button" in reason for reason in render.reasons)) == (False, is_named)
