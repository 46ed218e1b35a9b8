"""The course of one sign-in, judged page by page: what to fill in next, and whether it has worked."""

import re
from collections.abc import Mapping, Sequence

from selectolax.lexbor import LexborHTMLParser

from syndscrapy.errors import SignInError
from syndscrapy.extract.html.forms import Form, read_forms
from syndscrapy.extract.html.sign_in_form import Filling, best_filling, field_names, is_code
from syndscrapy.policy.actions.words import Force, verb_in
from syndscrapy.policy.domains import site_of
from syndscrapy.policy.urls import WEB, origin_of

#: A form for the name, perhaps another, and one for the password.
MOST_FORMS = 3
#: A page with fewer characters than this says one thing only.
SHORT_PAGE = 600

USE_COOKIES = "sign in with your own browser, and give its cookies with --cookies-file"

_ASKS_FOR_CODE = re.compile(
    r"two[- ](?:factor|step)|2-step|\b2fa\b|multi-factor|authenticator|one-time (?:code|password)|security key"
    r"|(?:verification|security|\d-digit) code|(?:sent|texted|e-?mailed)(?: you)? a code|code we sent"
    r"|approve (?:the|this|your) (?:sign|log|request)|zwei-faktor|bestätigungscode",
    re.IGNORECASE,
)
_REFUSES = re.compile(
    r"\b(?:wrong|incorrect|invalid|bad|unknown)\b.{0,30}\b(?:password|credentials|user|e-?mail|login)"
    r"|(?:password|credentials)\b.{0,30}\b(?:wrong|incorrect|invalid|not match)|(?:log|sign)[ -]?in (?:has )?failed"
    r"|authentication failed|account (?:is |has been )?(?:locked|disabled|suspended)|falsches passwort",
    re.IGNORECASE,
)
_CAPTCHA = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, altcha-widget, [data-sitekey], img[src*=captcha i], "
    "iframe[src*=captcha i], input[name*=captcha i], textarea[name*=captcha i], input[name=cf-turnstile-response]"
)
_COMPLAINTS = "[role=alert], [class*=error i], [id*=error i], .alert-danger, .invalid-feedback, .flash"


class SignInPage:
    """A page that is met on the way."""

    def __init__(self, html: str, url: str) -> None:
        self.url = url
        self._tree = tree = LexborHTMLParser(html)
        self.forms = read_forms(tree, url)
        self.has_script = tree.css_first("script") is not None
        tree.strip_tags(["script", "style", "noscript", "template"])
        self.text = " ".join(tree.body.text(separator=" ").split()) if tree.body else ""

    @property
    def offers_sign_out(self) -> bool:
        controls = self._tree.css("a, button, input[type=submit]")[:2000]
        verbs = (verb_in((node.text() or node.attrs.get("value") or "").strip()[:80]) for node in controls)
        return any(verb and verb.force == Force.SIGN_OUT and not verb.others for verb in verbs)

    @property
    def has_captcha(self) -> bool:
        """In a form that could be the one to sign in with, or in none. A newsletter's is no matter."""
        for node in self._tree.css(_CAPTCHA)[:20]:
            form = node.parent
            while form is not None and form.tag != "form":
                form = form.parent
            if form is None or len(form.css("[type=password]")) == 1 or not self._tree.css_first("[type=password]"):
                return True
        return False

    @property
    def asks_for_second_factor(self) -> bool:
        kinds = ("text", "tel", "number", "password")
        fields = [each for form in self.forms for each in form.of_kind(*kinds) if each.is_shown]
        has_code_field = any(each.name.lower() in ("code", "token", "pin") for each in fields)
        says_no_more = len(self.text) < SHORT_PAGE and not self.offers_sign_out
        return any(map(is_code, fields)) or (
            (has_code_field or says_no_more) and bool(_ASKS_FOR_CODE.search(self.text))
        )

    @property
    def complaint(self) -> str | None:
        """What the page says has gone wrong."""
        texts = (" ".join(node.text(separator=" ").split()) for node in self._tree.css(_COMPLAINTS)[:20])
        marked = next((text[:200] for text in texts if 0 < len(text) < 500), None)
        return marked or (self.text[:200] if len(self.text) < SHORT_PAGE and _REFUSES.search(self.text) else None)

    @property
    def relay(self) -> Form | None:
        """The form of hidden fields by which one site hands a sign-in on to another, which a script sends at once."""
        if len(self.forms) == 1 and self.forms[0].method == "POST" and len(self.text) < SHORT_PAGE:
            names = {each.name for each in self.forms[0].of_kind("hidden")}
            if names & {"SAMLRequest", "SAMLResponse", "id_token", "wresult"} or {"code", "state"} <= names:
                return self.forms[0]
        return None


def _shows_password_field(forms: Sequence[Form]) -> bool:
    """A form to change a password has two or three."""
    return any(len(fields := form.of_kind("password")) == 1 and fields[0].is_shown for form in forms)


class SignInProgress:
    """Gives out each form to send, and the password only once. Raises `SignInError` where it cannot go on."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._entered: set[str] = set()
        self._forms = 0
        #: The user's names for the values that went into password fields.
        self.passwords: list[str] = []

    def filling_for(self, page: SignInPage) -> Filling | None:
        """None if the page has no form for these values, or none is needed any more."""
        if self.passwords or not (filling := best_filling(page.forms, self._values)):
            return None
        if page.has_captcha:
            raise SignInError(f"its form has a CAPTCHA, which is never solved; {USE_COOKIES}")
        form, is_last = filling.form, bool(filling.form.of_kind("password"))
        unused = [name for name in self._values if name not in filling.fields and name not in self._entered]
        if is_last and (unused or not filling.has_password):
            fault = f"has no field {unused[0][:40]!r}" if unused else "asks for a password, and --login gives none"
            raise SignInError(f"its form {fault}; its fields are {field_names(form)}")
        if not is_last and (self._forms >= MOST_FORMS - 1 or filling.fields.keys() <= self._entered):
            raise SignInError(f"the site asked for the name again{self._said(page)}")
        if form.action and form.action.startswith(WEB):
            self._check_target(form.action, page.url)
        return filling

    def _check_target(self, action: str, source: str) -> None:
        if site_of(action) != site_of(source):
            raise SignInError(f"its form goes to another site, {origin_of(action)}; give a --login-url that is there")
        if source.startswith("https:") and not action.startswith("https:"):
            raise SignInError("its form would send the password without encryption")

    def sending(self, filling: Filling) -> None:
        self._forms += 1
        self._entered |= filling.fields.keys()
        self.passwords = [name for name, each in filling.fields.items() if each.kind == "password"]

    def _said(self, page: SignInPage) -> str:
        return f", and says {page.complaint!r}" if page.complaint else ""

    def check_outcome(self, page: SignInPage, status: int = 200) -> None:
        """Judges the last page, once `filling_for` has nothing more."""
        if page.asks_for_second_factor and self._forms and not _shows_password_field(page.forms):
            raise SignInError(f"the site asks for a second factor, which is never bypassed; {USE_COOKIES}")
        if page.offers_sign_out and status < 400:
            return
        is_refused = _shows_password_field(page.forms) or _REFUSES.search(page.complaint or "")
        if page.has_captcha and self._forms and (is_refused or len(page.text) < SHORT_PAGE):
            raise SignInError(f"the site answered with a CAPTCHA, which is never solved; {USE_COOKIES}")
        if not self.passwords:
            raise SignInError("no form there asks for a password" + self._said(page))
        if is_refused or status >= 400:
            how = f" with HTTP {status}" if status >= 400 else ""
            raise SignInError(f"the site refused the name or the password{how}{self._said(page)}")
