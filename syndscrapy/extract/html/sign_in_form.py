"""Choosing a page's sign-in form and filling it in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from syndscrapy.extract.html.forms import TYPED, Field, Form

_FILLABLE = (*TYPED, "textarea", "select", "checkbox", "radio", "hidden")
#: Names that stand for a form's one text field and its password field, whatever the site calls those.
_USER = re.compile(r"user(?:_?name)?|e-?mail|login", re.IGNORECASE)
_PASSWORD = re.compile(r"pass(?:word|wd)?", re.IGNORECASE)
_SIGNS_IN = re.compile(r"(?:log|sign)[ _-]?(?:in|on)|anmeld|einlogg|connexion|entrar|acced|continue|next|weiter", re.I)
_OTHER_PURPOSE = re.compile(r"regist|sign[ _-]?up|create|forgot|reset|cancel|back|show|with |passkey|abbrechen", re.I)
_TOKEN = re.compile(r"csrf|xsrf|token|nonce", re.IGNORECASE)
_CODE = re.compile(
    r"(?<![a-z])(?:t?otp|[2mt]fa)(?![a-z])|one[_-]?time|two[_-]?(?:factor|step)|second[_-]?factor"
    r"|(?:verif(?:y|ication)|auth(?:enticat(?:or|ion))?|security|sms|login)[_-]?code",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Filling:
    """A form, and what to enter in it."""

    form: Form
    #: The user's name for each value that has a field here, and that field.
    fields: Mapping[str, Field]
    #: The values by their fields' positions.
    values: Mapping[int, str] = field(repr=False)

    @property
    def has_password(self) -> bool:
        return any(each.kind == "password" for each in self.fields.values())

    @property
    def button(self) -> Field | None:
        buttons = [
            each for each in self.form.of_kind("submit", "image", "button") if not _OTHER_PURPOSE.search(each.label)
        ]
        named = (each for each in buttons if _SIGNS_IN.search(each.label))
        return next(named, None) or next((each for each in buttons if each.kind != "button"), None)

    @property
    def needs_script(self) -> bool:
        """Whether the form cannot be sent as it stands."""
        form = self.form
        unset = (each for each in form.of_kind("hidden") if not each.value and each.position not in self.values)
        return (
            form.method != "POST"
            or not (form.action or "").startswith(("http://", "https://"))
            or not all(each.name for each in self.fields.values())
            or any(_TOKEN.search(each.name) for each in unset)
        )


def _field_for(name: str, form: Form) -> Field | None:
    fields = form.of_kind(*_FILLABLE)
    for spelling in (str, str.lower):
        for key in ("name", "id"):
            if found := [each for each in fields if spelling(each.attributes.get(key, "")) == spelling(name)]:
                return max(found, key=lambda each: each.kind != "hidden")
    texts = [each for each in form.of_kind("text", "email", "tel") if not is_code(each)]
    if _PASSWORD.fullmatch(name):
        return next(iter(form.of_kind("password")), None)
    if not _USER.fullmatch(name):
        return None
    named = [each for each in texts if _USER.search(" ".join(each.attributes.values()))]
    return next(iter(named or (texts if form.of_kind("password") else ())), None)


def _filling(form: Form, values: Mapping[str, str]) -> Filling:
    fields = {name: found for name in values if (found := _field_for(name, form))}
    return Filling(form, fields, {each.position: values[name] for name, each in fields.items()})


def _merit(filling: Filling) -> tuple[bool, bool, int, int]:
    """A form to register with has two password fields, or more to fill in."""
    form = filling.form
    return filling.has_password, len(form.of_kind("password")) == 1, len(filling.fields), -len(form.of_kind(*TYPED))


def best_filling(forms: Sequence[Form], values: Mapping[str, str]) -> Filling | None:
    """The form with the password field, or else one that asks for the user's name first."""
    fillings = [_filling(form, values) for form in forms]
    usable = [each for each in fillings if each.form.of_kind("password") or _asks_for_name(each)]
    return max(usable, key=_merit, default=None)


def _asks_for_name(filling: Filling) -> bool:
    """A newsletter's form asks for an address too, and must not be sent."""
    form = filling.form
    words = " ".join([*form.attributes.values(), *(each.label for each in form.fields)])
    is_typed = any(each.kind in TYPED for each in filling.fields.values())
    return is_typed and bool(_SIGNS_IN.search(words)) and not re.search("subscri|newsletter|search", words, re.I)


def field_names(form: Form) -> str:
    names = [each.name or each.attributes.get("id", "") for each in form.of_kind(*TYPED, "select", "checkbox")]
    return ", ".join(repr(name[:40]) for name in names[:10] if name) or "none with a name"


def is_code(each: Field) -> bool:
    """Whether the field is for a second factor."""
    return bool(_CODE.search(" ".join(each.attributes.get(key, "") for key in ("name", "id", "autocomplete"))))
