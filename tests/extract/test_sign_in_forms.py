import random

import pytest

from syndscrapy.errors import SignInError
from syndscrapy.extract.html.sign_in_progress import SignInPage, SignInProgress

URL = "https://shop.example/account/login"
VALUES = {"user": "ann", "password": "sesame"}
FIELDS = "<input name=log><input type=password name=pwd>"


def sent(html, values=VALUES):
    filling = SignInProgress(values).filling_for(SignInPage(html, URL))
    return filling.form.action, filling.form.data(filling.values, filling.button)


def outcome(html, status=200):
    progress = SignInProgress(VALUES)
    progress.sending(progress.filling_for(SignInPage(f"<form method=post>{FIELDS}</form>", URL)))
    page = SignInPage(html, URL)
    assert progress.filling_for(page) is None
    progress.check_outcome(page, status)


def test_the_form_is_sent_as_a_browser_would():
    html = f"""<base href=/x/><form action=/search><input name=user></form>
        <form method=post action=join><input name=user><input type=password name=password><input type=password></form>
        <form method=POST action=in id=f><input type=hidden name=csrf value="a&amp;b">{FIELDS}
        <input type=checkbox name=stay checked><input type=checkbox name=news><input name=off disabled>
        <select name=realm><option>a<option value=B selected>b</select>
        <button name=do value=reset>Forgot it?</button><button name=do value=in>Sign in</button></form>
        <input type=hidden name=next value=/ form=f>"""
    pairs = [("csrf", "a&b"), ("log", "ann"), ("pwd", "sesame"), ("stay", "on"), ("realm", "B"), ("do", "in")]
    assert sent(html) == ("https://shop.example/x/in", [*pairs, ("next", "/")])


def test_a_field_is_found_by_its_id_in_any_case_and_in_a_table():
    html = "<table><form method=post><tr><td><input id=Name name=a><input type=password name=b></form></table>"
    assert sent(html, {"name": "ann", "B": "sesame"}) == (URL, [("a", "ann"), ("b", "sesame")])


@pytest.mark.parametrize(
    ("html", "values", "problem"),
    [
        (f"<form>{FIELDS}</form>", {"nick": "ann", "pwd": "x"}, "no field 'nick'; its fields are 'log', 'pwd'"),
        (f"<form>{FIELDS}</form>", {"log": "ann"}, "--login gives none"),
        (f"<form>{FIELDS}<div class=g-recaptcha></div></form>", VALUES, "CAPTCHA, which is never solved"),
        (f"<form action=https://other.example/>{FIELDS}</form>", VALUES, "goes to another site"),
        (f"<form action=http://shop.example/>{FIELDS}</form>", VALUES, "without encryption"),
    ],
)
def test_a_form_that_cannot_be_sent_is_not(html, values, problem):
    with pytest.raises(SignInError, match=problem):
        sent(html, values)


def test_a_newsletter_is_no_sign_in():
    html = "<form method=post action=/newsletter><input name=email><button>Continue</button></form>"
    assert SignInProgress({"email": "a@shop.example"}).filling_for(SignInPage(html, URL)) is None


@pytest.mark.parametrize(
    ("html", "status", "problem"),
    [
        (f"<p class=error>No such member</p><form>{FIELDS}</form>", 200, "refused .* says 'No such member'"),
        ("Wrong password.", 200, "refused"),
        ("", 401, "HTTP 401"),
        ("<form><input autocomplete=one-time-code></form><a href=/out>Sign out</a>", 200, "second factor"),
        ("<p>Approve this sign-in on your phone.", 200, "second factor"),
        ("<div class=h-captcha></div>", 200, "CAPTCHA"),
    ],
)
def test_a_sign_in_that_has_not_gone_through(html, status, problem):
    with pytest.raises(SignInError, match=problem):
        outcome(html, status)


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Your orders</h1>",
        f"<a href=/out>Log out</a><p>Set up two-factor authentication</p><form>{FIELDS}</form>",
        f"<p>Welcome</p><div hidden><form>{FIELDS}</form></div>",
    ],
)
def test_one_that_has(html):
    assert outcome(html) is None


def test_any_markup_gives_a_form_or_a_clear_error():
    chance = random.Random(0)
    parts = ["<form>", "</form>", "<form action='http://[' method>", "<table>", "<tr>", "<select name>", "<option>"]
    parts += ["<input type=password>", "<input name=user form>", "<button>", "<input type=image name=i>", "<base href>"]
    for _ in range(500):
        page, progress = SignInPage("".join(chance.choices(parts, k=8)), URL), SignInProgress(VALUES)
        try:
            filling = progress.filling_for(page)
        except SignInError as error:
            assert str(error).startswith(("its form", "the site"))
        else:
            assert not filling or all(name for name, _ in filling.form.data(filling.values, filling.button))
