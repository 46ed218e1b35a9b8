"""Pages that scripts fill."""

from web import answer

PROSE = "Every lamp is rewired, polished and tested in our own workshop before it is packed. " * 8


def app(script, root='<div id="root"></div>', **headers):
    show = """const show = (html, title = 'shown') => {
        document.title = title; document.querySelector('div').innerHTML = html }"""
    return answer(f"<title>shell</title>{root}<script>{show}; const prose = {PROSE!r}; {script}</script>", **headers)


def whole(title, *links, extra=""):
    return answer(f"<title>{title}</title><p>{PROSE}</p>{extra}" + "".join(f'<a href="{to}">on</a>' for to in links))


def script(source, **headers):
    return answer(source, kind="text/javascript", **headers)
