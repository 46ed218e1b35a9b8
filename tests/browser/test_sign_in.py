"""A sign-in form that only scripts can show and send."""

import json

import pytest
from apps import app
from web import answer

from syndscrapy.errors import SignInError

FORM = """show('<input name=mail><input type=password><button>Sign in</button><p role=alert></p>');
    const field = selector => document.querySelector(selector);
    field('button').onclick = async () => {
        const body = JSON.stringify([field('[name=mail]').value, field('[type=password]').value]);
        const reply = await fetch('/api/token', {method: 'POST', body});
        if (!reply.ok) return field('p').append('No such member');
        localStorage.token = sessionStorage.tab = await reply.text();
        location = '/' }"""
PAGE = """localStorage.token ? show(prose, [localStorage.token, sessionStorage.tab].join()) : location = '/login'"""


def test_the_browser_signs_in_where_the_form_needs_it(site, crawl, monkeypatch, browsers):
    def token(visit):
        return answer("t0k") if json.loads(visit.body) == ["ann", "sesame"] else answer(status=401)

    web = site({"/login": app(FORM), "/api/token": token, "/": app(PAGE)})
    monkeypatch.setenv("SHOP_PASSWORD", "barley")
    with pytest.raises(SignInError, match=r"refused .* 'No such member'"):
        crawl(web / "", render="auto", login_url=web / "login", login=["user=ann", "password=env:SHOP_PASSWORD"])
    assert web.asked.count("/api/token") == 1
    monkeypatch.setenv("SHOP_PASSWORD", "sesame")
    assert crawl.resume().titles == ["t0k,t0k"] and not browsers()
