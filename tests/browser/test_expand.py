from apps import PROSE
from web import answer

LOADER = """<script>let n = 1; const list = document.querySelector('ul'); async function more() {
    if (n > LAST) return; const reply = await fetch(location.pathname + '/' + n++);
    if (reply.ok) list.insertAdjacentHTML('beforeend', await reply.text());
    if (n > LAST) document.querySelector('#more')?.remove() }; SCRIPT</script>"""
BUTTON = '<button id=more onclick="more()">Load more</button>'
SENTINEL = "new IntersectionObserver(([seen]) => seen.isIntersecting && more()).observe(end)"


def cards(part):
    return "".join(f"<li style=height:300px><a href=/lamp-{n}>Lamp {n}</a>" for n in range(5 * part, 5 * part + 5))


def listing(after="", script="", last=2):
    loader = LOADER.replace("LAST", str(last)).replace("SCRIPT", script)
    return answer(f"<main><p>{PROSE}</p><ul>{cards(0)}</ul>{after}</main>{loader}")


def test_lists_are_read_to_their_end_and_nothing_that_acts_is_pressed(site, crawl):
    acting = """<button onclick="fetch('/order')">Order more</button>
        <form method=post action=/order><button>Load more</button></form>
        <button onclick="fetch('/order', {method: 'DELETE'})">Show more</button>"""
    pages = {
        "/button": listing(BUTTON + '<div style="position:fixed;inset:0" onclick="fetch(\'/order\')"></div>'),
        "/scroll": listing("<p id=end>End</p><footer style=height:3000px></footer>", SENTINEL),
        "/endless": listing(BUTTON, last=1000),
        "/pager": listing(BUTTON.replace("more()", "list.replaceChildren(); more()")),
        "/acting": listing(acting),
        "/broken": listing(BUTTON),
    }
    part = {"/broken/2": answer(status=503), "*": lambda visit: answer(cards(int(visit.path.rpartition("/")[2])))}
    web = site(pages | part | {"/robots.txt": answer(status=404), "/order": answer()})
    result = crawl(*(web.origin + path for path in pages), expand=True, expand_limit=4, max_depth=0)
    assert [len(result[path].links) for path in pages] == [15, 15, 25, 15, 5, 0]
    assert result["/button"].render.reasons == ["--expand tries a page with a button"]
    assert "still growing after 4 rounds" in result["/endless"].render.reasons[-1]
    assert "drops earlier items" in result["/pager"].render.reasons[-1]
    assert "'Load more' was not pressed, as it posts a form" in " ".join(result["/acting"].render.reasons)
    assert "/broken/2: HTTP 503" in result["/broken"].error.message
    assert result.status.stats.lists_cut_short == 3 and "/order" not in web.asked


def test_a_button_that_is_left_alone_is_named(site, crawl):
    web = site({"/": listing(BUTTON)})
    assert any("--expand" in line for line in crawl(web / "", max_depth=0).status.incomplete)
    assert "its list goes on behind a button, 'Load more' (--expand)" in crawl.explain(web / "").reasons
