import pytest

from syndscrapy.extract.html.challenge import find_challenge
from syndscrapy.extract.html.document import Document

WIDGET = '<div class="g-recaptcha"></div>'
CLOUDFLARE = '<script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script>'
SENSORS = (
    '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'
    '<script src="/_Incapsula_Resource?SWJIYLWA=1"></script><script src="https://js.datadome.co/tags.js"></script>'
    '<link rel="preconnect" href="https://geo.captcha-delivery.com/">'
)


def evidence(status, body, **headers):
    document = Document(body.encode(), "http://a.test/", "utf-8")
    return find_challenge(status, lambda name: headers.get(name.decode().replace("-", "_")), body.encode(), document)


@pytest.mark.parametrize("status", [200, 202, 403, 404, 429, 503])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<title>Un momento</title>{CLOUDFLARE}", "Cloudflare"),
        ("<script>window._cf_chl_opt = {}</script>", "Cloudflare"),
        ("<script>window.gokuProps = {}</script>", "AWS"),
        ('<script src="https://ct.captcha-delivery.com/c.js"></script>', "DataDome"),
        ('<div id="px-captcha"></div>', "HUMAN"),
        ('<iframe id="main-iframe" src="/_Incapsula_Resource?x=1"></iframe>', "Imperva"),
        ('<script id="anubis_challenge" type="application/json">{}</script>', "Anubis"),
        ('<title>Client Challenge</title><link href="/_fs-ch-1T1/assets/styles.css">', "Fastly"),
        ('<meta http-equiv="refresh" content="0;/.well-known/sgcaptcha/?r=%2F">', "SiteGround"),
        ('<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>', "Imperva"),
        ("""<meta http-equiv=refresh content="5; URL='/a?b=1&amp;bm-verify=AAQ'">""", "Akamai"),
        ('<script>window["bobcmn"] = "1011";</script><noscript>Please enable JavaScript</noscript>', "F5"),
        ("<title>Request Rejected</title>The requested URL was rejected. Your support ID is: 4", "was rejected"),
        ("<title>One moment, please...</title><h1>Please wait while your request is being verified", "verified"),
        (f"<title>Bot check</title><p>Wait</p><div class=modal role=dialog>{WIDGET}</div>", "a CAPTCHA"),
        ("<title>Robot check</title><form><img src=/captcha/1.jpg><input name=keywords></form>", "a CAPTCHA"),
        ("<title>Just a moment...</title><p>Checking your browser before you go on.</p>", "checking your browser"),
        (f"<title>Shop</title><h1>Please verify you are human</h1><form>{WIDGET}</form>", "a CAPTCHA"),
        (f"<title>Security check | Shop</title>{WIDGET}", "a CAPTCHA"),
        ("<h1>Bestätigen Sie, dass Sie ein Mensch sind</h1><script>go()</script>", "ein mensch"),
    ],
)
def test_a_challenge_is_known_whatever_its_status(status, body, expected):
    assert expected in evidence(status, body)


def test_headers_need_no_body():
    assert "Cloudflare" in evidence(403, "", Cf_Mitigated="challenge")
    assert "AWS" in evidence(405, "", X_Amzn_Waf_Action="captcha")
    assert evidence(403, "", X_Vercel_Mitigated="deny") is None


def test_a_refusal_needs_less_evidence():
    assert evidence(403, f"<title>Shop</title>{WIDGET}")
    assert evidence(200, f"<title>Shop</title>{WIDGET}") is None


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, f"<title>Shop</title><div id=root></div>{SENSORS}"),
        (200, "<title>Just a moment</title>" + "<p>Verify you are human, it says.</p>" * 40 + WIDGET + SENSORS),
        (200, f"<title>How a CAPTCHA works</title><p>It says: verify you are human.</p>{WIDGET}"),
        (200, f"<title>Contact</title><h2>Prove you are human</h2><form><textarea></textarea>{WIDGET}</form>"),
        (401, f"<title>Sign in</title><form><input type=password>{WIDGET}</form>"),
        (200, f"<h1>Track a parcel</h1><form><input name=number><h4>Security check</h4>{WIDGET}</form>"),
        (200, "<h2>Security check</h2><form><input name=plate><img src=/captcha.png><input name=code></form>"),
        (403, f"<h1>Members only</h1><footer><form><input type=email>{WIDGET}</form></footer>"),
        (200, '<title>Shop</title><script>window["bobcmn"] = "1";</script><script src="/_fs-ch-1/challenge.js">'),
        (200, "<title>Are you a robot?</title><p>A poem.</p>"),
        (200, f"<title>Notes</title><pre>{CLOUDFLARE.replace('<', '&lt;')}</pre>"),
        (403, "<title>Access denied</title><p>This page is for members.</p>"),
        (429, "<title>Too many requests</title><p>Please wait.</p>"),
        (503, "<title>Just a moment...</title><p>We are restarting.</p><script>later()</script>"),
    ],
)
def test_other_pages_are_no_challenge(status, body):
    assert evidence(status, body) is None
