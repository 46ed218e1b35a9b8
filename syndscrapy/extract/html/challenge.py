"""Whether a response is a test for bots that stands in the place of the page. Nothing here solves one."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.document import Document
from syndscrapy.lazy import lazy_pattern

#: A page with more characters of content, or more links, has something of its own to say.
MOST_TEXT = 2000
MOST_LINKS = 30
#: The same for a page that is served as a success and bears no vendor's marker.
MOST_PLAIN_TEXT = 700

_HEADERS = {
    b"Cf-Mitigated": "Cloudflare",
    b"X-Amzn-Waf-Action": "AWS WAF",
    b"X-Vercel-Mitigated": "Vercel",
    b"Sg-Captcha": "SiteGround",
}
#: A vendor, a word that is quick to look for, and the markup that must hold it. The sensor scripts that these
#: vendors add to ordinary pages match none of them.
_MARKERS = (
    ("Cloudflare", b"chl", rb"_cf_chl_opt\s*=|=[\"']?/cdn-cgi/challenge-platform/[\w/]{0,20}orchestrate/chl_"),
    ("Cloudflare", b"cf-browser-v", rb"(?:id|class)=[\"']?cf-browser-verification"),
    ("AWS WAF", b"gokuprops", rb"window\.gokuprops\s*="),
    ("DataDome", b"captcha-delivery", rb"src=[\"']?https://\w+\.captcha-delivery\.com/"),
    ("HUMAN", b"px-captcha", rb"id=[\"']?px-captcha|name=\"description\" content=\"px-captcha"),
    ("Imperva", b"_incapsula_", rb"<iframe[^<>]{1,200}src=[\"']?/_incapsula_resource"),
    ("Akamai", b"sec-if-cpt", rb"id=[\"']?sec-if-cpt-container"),
    ("Sucuri", b"sucuri_", rb"sucuri_cloudproxy_js\s*="),
    ("DDoS-Guard", b"ddos-guard", rb"src=[\"']?/\.well-known/ddos-guard/js-challenge"),
    ("Anubis", b"anubis_", rb"id=[\"']?anubis_challenge"),
    ("Fastly", b"/_fs-ch-", rb"[\"'=]/_fs-ch-\w{1,60}/(?:assets/|script\.js)"),
    ("SiteGround", b"/.well-known/", rb"<meta[^<>]{1,200}/\.well-known/(?:sg)?captcha/"),
    ("Akamai", b"bm-verify", rb"<meta[^<>]{1,2000}[?&;]bm-verify=|\{\s*\"bm-verify\"\s*:"),
)
#: The same for scripts that ordinary pages carry too. They count only on a page with no title, and next to no text.
_BARE_MARKERS = (
    ("Imperva", b"_incapsula_", rb"<script[^<>]{1,200}/_incapsula_resource\?"),
    ("F5", b"bobcmn", rb"window\[.bobcmn.\]\s*="),
)
_MOST_BARE_TEXT, _MOST_WIDGETS = 200, 10
_REFUSALS = frozenset({401, 403, 405, 429, 503})
_DEMAND = lazy_pattern(
    r"(?:verif(?:y|ying)|confirm|prove|mak(?:e|ing) sure|check(?:ing)?)(?: that| if)? you(?: a|['’])re "
    r"(?:(?:a )?(?:human|real person)|not an? (?:ro)?bot)|are you (?:an? )?(?:human|(?:ro)?bot)\b"
    r"|(?:checking|verifying) (?:your browser|if the site connection is secure)|think you were a bot"
    r"|(?:complete|solve) the (?:security check|captcha|challenge)|enable javascript and cookies to continue"
    r"|(?:enter|type) the characters you see|press (?:&|and) hold to confirm|the requested url was rejected"
    r"|while your request is being verified|testing whether you are a human visitor"
    r"|dass sie (?:ein mensch|kein (?:ro)?bot(?:er)?) sind|que vous (?:êtes (?:un )?humain|n['’]êtes pas un robot)"
    r"|que (?:eres|es) (?:un )?(?:ser )?humano|que no (?:eres|es) un robot|que você (?:é humano|não é um robô)"
    r"|non (?:sei|essere) un robot|что вы не робот|ロボットではないこと|人机验证"
)
#: Headings that challenges use, though other pages do too.
_WALL = lazy_pattern(
    r"(?:^|[|:–—-] )(?:just a moment|one moment(?:, please)?|please wait|one more step|attention required|captcha"
    r"|access (?:denied|to this page has been denied)|pardon our interruption|request rejected|client challenge"
    r"|(?:security|(?:ro)?bot|human|browser) (?:check(?:point)?|verification)|verification required"
    r"|un (?:instant|momento)|nur einen moment|einen moment bitte)[.…!? ]*(?:$|[|–—-] )"
)
_PICTURE = "img[src*=captcha i]"
_WIDGETS = f".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, {_PICTURE}, input[name*=captcha i]"
_TEXT_FIELDS = "input:is(:not([type]), [type=text i], [type=number i], [type=tel i], [type=date i], [type=url i])"
_TEXT_FIELDS += ":not([name=q], [name=s], [name*=search i])"
#: The fields of a form that has another purpose, such as signing in or writing a message.
_FIELDS = "input[type=password], input[type=email], input[name*=mail i], textarea:not([name*=captcha i]), select"


def find_challenge(
    status: int, header: Callable[[bytes], str | None], body: bytes, document: Document | None
) -> str | None:
    """The evidence, as a phrase; None for an ordinary response."""
    for name, vendor in _HEADERS.items():
        if (value := header(name)) and value.strip().lower() in ("challenge", "captcha"):
            return f"{vendor}'s {name.decode().lower()} header"
    if not document or len(document.links) > MOST_LINKS or len(document.content.text) > MOST_TEXT:
        return None
    text, markup = document.content.text.lower(), body.lower()
    is_bare = not document.title and len(text) <= _MOST_BARE_TEXT
    for vendor, word, pattern in _MARKERS + _BARE_MARKERS * is_bare:
        if word in markup and word.decode() not in text and re.search(pattern, markup):
            return f"{vendor}'s challenge markup"
    if status in _REFUSALS or len(text) <= MOST_PLAIN_TEXT:
        return _by_wording(document, text, refused=status in _REFUSALS)
    return None


def _has_other_purpose(part: LexborNode) -> bool:
    """Whether it asks for more than the answer to a test, which takes one field at most."""
    fields = part.css(_TEXT_FIELDS)
    takes_answer = part.css_first(f"{_PICTURE}, input[name*=captcha i]") is not None
    return part.css_first(_FIELDS) is not None or len(fields) > takes_answer


def _stands_alone(widget: LexborNode) -> bool:
    form: LexborNode | None = widget
    while form is not None and form.tag != "form":
        form = form.parent
    return form is None or not _has_other_purpose(form)


def _by_wording(document: Document, text: str, *, refused: bool) -> str | None:
    if not (tree := document.content.body):
        return None
    headings = [document.title or "", *(node.text() for node in tree.css("h1, h2, h3, h4")[:2])]
    headings = [" ".join(heading.lower().split()) for heading in headings if len(heading) < 200]
    asks = next(filter(None, map(_DEMAND.search, headings)), None)
    is_named = any(map(_WALL.search, headings))
    if not (refused or asks or is_named) or _has_other_purpose(tree):
        return None
    if any(map(_stands_alone, document.tree.css(_WIDGETS)[:_MOST_WIDGETS])):  # it may have been cut as boilerplate
        return "a CAPTCHA and little else"
    if asks and not (refused or is_named):  # an article may have such a heading, so there must also be a test
        has_test = document.has_script or tree.css_first("form")
        demand = asks if has_test and len(text) < 300 and len(document.links) < 3 else None
    else:
        demand = asks or _DEMAND.search(text)
    return f"the words {demand[0]!r} and little else" if demand else None
