"""A site whose pages are for members only."""

from urllib.parse import parse_qsl

from web import answer, linking, moved

PASSWORD = "open, sesame"
FORM = """<title>Sign in</title><form method=post action=/login><input type=hidden name=csrf value=t0k>
    <input name=user><input type=password name=password></form>"""


class Members:
    """Answers every path. A session is good for `lasts` pages, and /staff for none."""

    def __init__(self, lasts=1000, pages=12):
        self.lasts, self.form, self.sessions, self.posts = lasts, FORM, {}, 0
        self.paths = [f"/orders/{n}" for n in range(pages)]

    def __call__(self, visit):
        if visit.path.startswith("/login"):
            return self._sign_in(visit) if visit.method == "POST" else answer(self.form)
        if visit.path not in ("/", "/staff", *self.paths):
            return answer(status=404)
        cookie = visit.headers.get("cookie")
        if visit.path == "/staff" or self.sessions.get(cookie, 0) <= 0:
            return moved(f"/login?next={visit.path}", 302)
        self.sessions[cookie] -= 1
        return linking(f"Member {visit.path}", *self.paths, extra=f"<p>The page {visit.path}</p>")

    def _sign_in(self, visit):
        self.posts += 1
        if dict(parse_qsl(visit.body.decode())) != {"csrf": "t0k", "user": "ann", "password": PASSWORD}:
            return answer(f"<p class=error>Not so: {visit.body.decode()}</p>{self.form}")
        self.sessions[cookie := f"sid={self.posts}"] = self.lasts
        return moved("/", 303, Set_Cookie=cookie + "; Path=/")
