"""Steps. A browser is slow to start, so each test crawls several kinds of page."""

from pathlib import Path

from apps import PROSE, whole
from web import FORBIDDEN, answer, moved, robots

CONTROLS = """<input id=q name=q><select name=size hidden><option value=s>Small<option value=l>Large</select>
    <button hidden>Go</button><button id=go>Go</button>"""


def form(attributes, extra=""):
    return whole("form", extra=f"<form {attributes}>{CONTROLS}</form>{extra}")


def test_steps_go_in_order_and_forms_are_sent_under_the_crawls_rules(site, crawl):
    inner = site({"*": whole("secret")}, address=FORBIDDEN)
    show = "event.preventDefault(); setTimeout(() => out.innerHTML = `<b>${q.value} ${size.value}</b>`, 900)"
    web = site(
        {
            "/script": form(f'onsubmit="{show}"', "<p id=out></p>"),
            "/post": form("method=post action=/find target=_blank", "<script>document.cookie = 'js=1'</script>"),
            "/find": moved("/shop/found", 303, Set_Cookie="search=2; Path=/"),
            "/shop/found": lambda visit: whole("found", "next", extra=f"<b>{visit.headers['cookie']}</b>"),
            "/denied": form(f"method=post action={inner / ''}"),
            "/forbidden": form("action=/private"),
            "/bare": whole("bare"),
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        }
    )
    steps = [
        {"click": "#consent", "optional": True},
        {"fill": "#q", "text": "brass"},
        {"select": "select", "value": "large"},
        {"click": "text=go"},
        {"wait": "b"},
    ]
    paths = ("script", "post", "denied", "forbidden", "bare")
    result = crawl(*(web / path for path in paths), steps=steps, fields="b=b", max_depth=0, timeout=10)
    assert result["/script"].fields == {"b": "brass l"}
    assert sorted(result["/post"].fields["b"].split("; ")) == ["js=1", "search=2"]  # Chromium lists them in any order
    assert result["/post"].links == [web / "shop/next"]
    assert [visit.body for visit in web.visits if visit.method == "POST"] == [b"q=brass&size=l"]
    assert {result[path].cause for path in ("/denied", "/forbidden", "/bare")} == {"step_failed"}
    assert result["/bare"].error.message == "step 2 (fill #q) failed: nothing matched within 8 s"
    assert "step 4 (click text=go) failed" in result["/forbidden"].error.message
    assert "robots.txt forbids it" in result["/forbidden"].error.message
    assert inner.sockets == [] and not [path for path in web.asked if path.startswith("/private")]


def test_a_secret_is_typed_and_never_stored(site, crawl, monkeypatch):
    monkeypatch.setenv("LAMP_CODE", "open sesame")
    echo = "event.key == 'Enter' && fetch('/seen', {method: 'POST', body: value}).then(() => out.append(value))"
    scroll = "<script>onscroll = () => document.title = 'scrolled'</script><div style=height:3000px></div>"
    web = site(
        {
            "/": answer(f'<p>{PROSE}</p><input id=q onkeydown="{echo}"><p id=out></p>{scroll}'),
            "/get": form("action=/find"),
        }
    )
    steps = [{"fill": "#q", "text": "env:LAMP_CODE"}, {"press": "Enter"}, {"scroll": "bottom"}]
    result = crawl(web / "", web / "get", steps=steps, fields="out=#out")
    assert (result["/"].title, result["/"].fields) == ("scrolled", {"out": "***"})
    assert [visit.body for visit in web.visits if visit.path == "/seen"] == [b"open sesame"]
    assert "would put a secret into the URL" in result["/get"].error.message
    assert not any(b"sesame" in file.read_bytes() for file in Path().rglob("*") if file.is_file())
