"""What rendering makes of pages. A browser is slow to start, so each test crawls several kinds."""

import base64

from apps import PROSE, app, script, whole
from web import answer, slow

LOAD = "fetch('/api').then(r => r.text()).then(show)"


def test_shells_are_rendered_from_the_response_already_fetched(site, crawl, browsers):
    shadow = """customElements.define('x-card', class extends HTMLElement { connectedCallback() {
        this.attachShadow({mode: 'open'}).innerHTML = `<p>${prose}</p><a href="/from-shadow">on</a><slot></slot>` }});
        show('<x-card><i>slotted</i></x-card>')"""
    pages = {
        "/data": app(LOAD),
        "/polls": app(LOAD + "; setInterval(() => fetch('/ping?at=' + Date.now()), 50)"),
        "/timer": app("setTimeout(() => show(prose), 800)", "<div>Loading…</div>"),
        "/shadow": app(shadow),
        "/moved/on": app("history.replaceState(0, '', '/new/place'); show(prose + '<a href=sibling>on</a>')"),
        "/media": app("alert(1); show(prose + '<img src=/picture.png><video src=/film.mp4></video>')"),
        "/latin": answer(
            b"<meta charset=latin1><div id=app></div><script>document.title='caf\xe9'; app.append('x')</script>",
            kind="text/html",
        ),
        "/bare": app("show(prose, 'café')", Content_Type="text/html"),
    }
    web = site(pages | {"/": whole("home", *pages), "/api": slow(0.7, whole("", "/found")), "*": whole("other")})
    result = crawl(web / "", browser_enabled=True, include_content=True)
    assert {page.url.removeprefix(web.origin) for page in result.pages if page.engine == "browser"} == set(pages)
    assert [result[path].title for path in pages] == ["shown"] * 6 + ["café"] * 2
    assert [result[path].engine for path in ("/", "/found", "/from-shadow", "/new/sibling")] == ["http"] * 4
    assert all(web.asked.count(path) == 1 for path in pages)
    assert not {"/picture.png", "/film.mp4"} & set(web.asked)
    assert result.status.stats.needs_browser == 0
    assert "it was rendered in a browser: #root is empty" in " ".join(crawl.explain(web / "data").reasons)
    assert not browsers()


def test_hash_routes_are_pages_and_a_scripts_redirect_is_followed(site, crawl):
    links = "".join(f"<a href={to}>on</a>" for to in ("#/", "#/a", "#!/b", "#top", "/jump", "/thanks", "/form"))
    web = site(
        {
            "/": app(f"show(prose + '{links}', 'at ' + location.hash)"),
            "/jump": app("location.replace('/landing')"),
            "/thanks": app("show(prose, 'thanks'); location = '/file.zip'"),
            "/form": app("show(prose + '<form method=post action=/order></form>', 'form'); document.forms[0].submit()"),
            "/file.zip": answer("PK", kind="application/zip"),
            "/landing": whole("landing"),
        }
    )
    result = crawl(web / "", render="auto")
    assert result.titles == ["at", "at #!/b", "at #/a", "form", "landing", "thanks"]
    assert result["/#/a"].title == "at #/a"
    assert (result["/jump"].final_url, result["/jump"].redirects[0].status) == (web / "landing", 200)
    assert result["/file.zip"].parent_url == web / "thanks"
    assert "/order" not in web.asked
    assert crawl.explain(web / "#!/b").verdict == "fetched"


def test_it_waits_for_what_is_wanted_and_takes_a_picture(site, crawl):
    late = "setTimeout(() => show('<b>19</b><img src=/picture.png>'), 1200)"
    web = site({"/": app(late, f"<p>{PROSE}</p><div></div>")})
    page = crawl(web / "", render="auto", wait_for="div b", fields="price=b:int", screenshot=True)["/"]
    assert page.fields == {"price": 19}
    assert page.render.reasons == ["--wait-for div b matches nothing", "the field price matches nothing"]
    assert base64.b64decode(page.screenshot.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")
    assert "/picture.png" in web.asked


def test_a_shell_that_stays_empty_is_no_page(site, crawl):
    pages = {
        "/no-bundle": answer('<div id="root"></div><script src="/missing.js"></script>'),
        "/throws": app("throw new Error('broken')"),
        "/no-data": app("fetch('/down').then(r => show(r.ok ? prose : 'Something went wrong'))"),
        "/huge": app("show('x'.repeat(200000))"),
    }
    fine = {"/tracker": app("show(prose); fetch('/down'); throw 1"), "/short": answer("OK<script src=/t.js></script>")}
    web = site(pages | fine | {"/down": answer(status=503), "/t.js": script("throw 1")})
    result = crawl(*(web.origin + path for path in pages | fine), render="auto", max_body_bytes=100_000)
    assert [result[path].cause for path in pages] == ["render_failed"] * 3 + ["too_large"]
    assert "/missing.js: HTTP 404" in result["/no-bundle"].error.message
    assert [result[path].outcome for path in fine] == ["ok", "ok"]


def test_cookies_and_headers_are_shared_with_plain_fetches_of_the_same_crawl(site, crawl):
    other = site({"*": answer("", Access_Control_Allow_Origin="*")}, address="127.0.0.3")
    code = f"document.cookie = 'js=2'; document.cookie = 'old=; max-age=0'; fetch('{other / 'x'}'); {LOAD}"
    web = site(
        {
            "/": answer(f"<p>{PROSE}</p><a href=/app>on</a>", Set_Cookie="old=0"),
            "/app": app(code, Set_Cookie="plain=1; HttpOnly"),
            "/api": answer(f"{PROSE}<a href=/last>on</a>", Set_Cookie="api=3"),
            "/last": whole("last"),
        }
    )
    crawl(web / "", render="auto", header="X-Key: secret", user_agent="lamp/1")
    sent = {visit.path: visit.headers for visit in web.visits}
    assert sorted(sent["/api"]["cookie"].split("; ")) == ["js=2", "plain=1"]
    assert sorted(sent["/last"]["cookie"].split("; ")) == ["api=3", "js=2", "plain=1"]
    assert (sent["/api"]["x-key"], sent["/api"]["user-agent"]) == ("secret", "lamp/1")
    assert [visit.headers.get("x-key") for visit in other.visits] == [None]


def test_a_page_inherits_only_the_cache_from_the_one_before(site, crawl):
    code = """show(prose, JSON.stringify([name, localStorage.length, sessionStorage.length, history.length]));
        name = localStorage.a = sessionStorage.a = 'left'; onbeforeunload = event => event.preventDefault()"""
    page = app(code, '<div id="root"></div><script src="/bundle.js"></script>')
    web = site({"/a": page, "/b": page, "/bundle.js": script("", Cache_Control="max-age=600")})
    result = crawl(web / "a", web / "b", render="auto", browser_tabs=1)
    assert result["/a"].title == result["/b"].title == '["",0,0,2]'
    assert web.asked.count("/bundle.js") == 1
