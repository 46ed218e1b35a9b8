"""Whether a link or button acts. Each sign scores points, and no word is enough alone: articles use the same words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.actions.words import Force, Verb, verb_in, words_of
from syndscrapy.policy.urls import query_pairs, split

#: The points at which a control is taken to act.
ENOUGH = 4
#: Attributes by which scripts send a link with another method than GET, and by which they ask first.
METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-request-method", "formmethod")
SENDING_ATTRIBUTES = ("hx-post", "hx-put", "hx-patch", "hx-delete")
CONFIRM_ATTRIBUTES = ("data-confirm", "data-turbo-confirm", "hx-confirm")

_FORGERY_GUARD = lazy_pattern(
    r".*(?:(?<!an)nonce|[cx]srf|sectok|sesskey|authenticity|form_?(?:key|hash|token)).*", re.I
)
#: A parameter that only its looks show to be a token: a digest under `auth` or a random name, or as the name.
_DIGEST_PARAMETER = lazy_pattern(r"(?:auth|(?=[a-f]*\d)[0-9a-f]{7,})=[0-9a-f]{32,}|[0-9a-f]{32}=1")
_TOKEN_SEGMENT = lazy_pattern(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{10,}")
_DATED = lazy_pattern(r"(?:.*/)?(?:19|20)\d\d/[01]\d(?:/[0-3]\d)?")
_TOKEN_NAME = lazy_pattern(r".*token|.*_key|hash|sesc|tok", re.I)
_PAGING_TOKEN = lazy_pattern(r".*(?:page|next|prev|continu|cursor|resum|sort|api).*", re.I)
_TOKEN_VALUE = lazy_pattern(r"(?=.*[\dA-Z])[\w+/=%.:\\-]{6,}|[a-f]{8,}")
_COMMAND_NAME = lazy_pattern(
    r"[@_]?(?:.*action|do|act|a|op|operation|cmd|command|task|mode|func|method|route|r|sa)", re.I
)
_QUERY_NAME = lazy_pattern(
    r"q|s|k|query|search.*|keywords?|terms?|tags?|.*sort.*|order.*|.*filter.*|status|state", re.I
)
_SCRIPT = lazy_pattern(r"\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm)$", re.I)
_DOCUMENT = lazy_pattern(r"\.(?:[sx]?html?|md|rst|txt)$", re.I)
_FILE = lazy_pattern(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|gz|jpe?g|png|gif|webp|svg|mp[34]|js|css|[ch]|py)$", re.I
)
_IDENTIFIER = lazy_pattern(r"\d+|[0-9a-f-]{16,}", re.I)
_READING = lazy_pattern(
    r"docs?|documentation|manual|man|reference|ref|api|help|hilfe|aide|ayuda|faqs?|kb|guides?|tutorials?|howto|learn"
    r"|wiki|blog|news|articles?|glossary|dictionary|tags?|category|commands?|cli|functions?|methods?|library|tree|blob"
)
#: Languages whose statements a tutorial has a page for, as in `/sql/delete.php`.
_LANGUAGE = lazy_pattern(r"sql|mysql|mariadb|postgresql|sqlite|sql_server|oracle")
_PERSONAL = lazy_pattern(
    r"(?:my)?accounts?|admin\w*|auth|basket|cart|checkout|dashboard|konto|warenkorb|panier|wishlists?"
)


@dataclass(frozen=True)
class Control:
    """A link or a button."""

    #: Absolute, or empty for a button that leads nowhere.
    url: str
    text: str = ""
    attributes: Mapping[str, str | None] = field(default_factory=dict)


class _Sign(NamedTuple):
    points: int
    #: Empty for a sign that only weighs the others.
    wording: str = ""


def action_of(control: Control, *, signed_in: bool = False, tokens_count: bool = True) -> str | None:
    """The signs that the control acts, in words; None if it seems only to show something.

    `tokens_count` is for callers to turn off where every link carries the token, which then is a session's ID.
    """
    in_url = _url_signs(control.url, tokens_count) if control.url else ()
    signs = [*in_url, *_attribute_signs(control.attributes)]
    if label := _label_sign(control, signed_in):
        signs.append(label)
    wordings = [sign.wording for sign in signs if sign.wording]
    points = sum(sign.points for sign in signs) + signed_in
    return ", and ".join(wordings) if wordings and points >= ENOUGH else None


@lru_cache(maxsize=32_768)
def may_act(url: str) -> bool:
    """Whether the URL alone goes halfway, so that its link is worth a closer look."""
    return sum(sign.points for sign in _url_signs(url, True)) >= ENOUGH // 2


def is_sent_by_script(attributes: Mapping[str, str | None]) -> bool:
    """Whether the link stands for a request other than GET. To fetch its URL may then only show a page."""
    return any(sign.points > ENOUGH for sign in _attribute_signs(attributes))


def signs_out(control: Control) -> bool:
    return any((verb := verb_in(text)) and verb.force == Force.SIGN_OUT for text in (control.text, control.url[-200:]))


def shared_token(urls: Sequence[str]) -> bool:
    """Whether most of a page's links carry one and the same token, which then is its session's ID."""
    pairs = (pair for url in urls for pair in query_pairs(split(url)[3]))
    tokens = Counter(pair for pair in pairs if not _FORGERY_GUARD.fullmatch(pair[0]) and _token_sign(*pair, True))
    return max(tokens.values(), default=0) > max(len(urls) / 2, 3)


def _url_signs(url: str, tokens_count: bool) -> tuple[_Sign, ...]:
    _, _, path, query = split(url)
    segments = [unquote(segment) for segment in path.split("/") if segment][-12:]
    pairs = [(unquote_plus(name), unquote_plus(value)) for name, value in query_pairs(query.replace(";", "&"))[:50]]
    verb = max(filter(None, [_path_sign(segments, pairs), *(_parameter_sign(*pair) for pair in pairs)]), default=None)
    tokens = (_token_sign(*pair, tokens_count) for pair in (*pairs, *_path_tokens(segments)))
    token = max(filter(None, tokens), default=None)
    if not (verb or token):
        return ()
    signs = [sign for sign in (verb, token) if sign]
    if token and any(_COMMAND_NAME.fullmatch(name) for name, _ in pairs):
        signs.append(_Sign(1))
    if any(_PERSONAL.fullmatch(word) for segment in segments[:-1] for word in words_of(segment)):
        signs.append(_Sign(1))
    if _FILE.search(path):
        signs.append(_Sign(-2))
    return tuple(signs)


def _path_tokens(segments: list[str]) -> Iterator[tuple[str, str]]:
    """Some applications write their parameters as `/name/value`."""
    for name, value in pairwise(segments):
        if _TOKEN_SEGMENT.fullmatch(value) and _FORGERY_GUARD.fullmatch(name):
            yield name, value


def _said(verb: Verb, points: int) -> _Sign:
    return _Sign(points, f"its URL says '{verb.phrase}'")


def _path_sign(segments: list[str], pairs: list[tuple[str, str]]) -> _Sign | None:
    """The verb of `/orders/7/cancel`, `/cart/add/7` or `/logout.php`. One within a longer name is an article's."""
    named = [n for n, segment in enumerate(segments) if not _IDENTIFIER.fullmatch(segment)]
    if not named:
        return None
    name, folders = segments[named[-1]], [segment.lower() for segment in segments[: named[-1]]]
    verb = verb_in(_DOCUMENT.sub("", _SCRIPT.sub("", name)))
    if not verb or verb.others:
        return _inner_sign(segments[: named[-1]])
    is_dated = bool(_DATED.fullmatch("/".join(folders)))  # as a blog's posts are
    follows_object = bool(folders) and folders[-1].isdigit() and not is_dated
    has_object = follows_object or named[-1] < len(segments) - 1
    is_aimed = follows_object if verb.force == Force.MILD else has_object and verb.force == Force.STRONG
    points = verb.force + is_aimed + bool(_SCRIPT.search(name))
    if verb.force == Force.MILD and folders and (joined := verb_in(f"{folders[-1]} {name}")):
        points = max(points, joined.force + has_object)
    is_in_namespace = ":" in name  # as a wiki's own functions are
    is_given_object = _SCRIPT.search(name) and any(
        _IDENTIFIER.fullmatch(value) for _, value in pairs
    )  # as in `/news/delete.php?id=7`
    is_tutorial = len(folders) == 1 and _LANGUAGE.fullmatch(folders[0]) and verb.force == Force.STRONG and not pairs
    is_read = is_dated or is_tutorial or any(map(_READING.fullmatch, folders))
    if is_read and not (has_object or is_given_object or is_in_namespace):
        points -= 3
    return _said(verb, points - bool(_DOCUMENT.search(name))) if points > 0 else None


def _inner_sign(folders: list[str]) -> _Sign | None:
    """The verb of `/cart/remove/brass-lamp`."""
    verb = verb_in(" ".join(folders[-2:])) if folders and verb_in(folders[-1]) else None
    is_read = any(_READING.fullmatch(folder.lower()) for folder in folders)
    return _said(verb, Force.STRONG) if verb and verb.force > Force.MILD and not (verb.others or is_read) else None


def _parameter_sign(name: str, value: str) -> _Sign | None:
    if _COMMAND_NAME.fullmatch(name) and (verb := verb_in(value)) and verb.others <= 1:
        return _said(verb, 2 if verb.force == Force.MILD else ENOUGH)
    if (verb := verb_in(name)) and not verb.others and verb.phrase not in ("start", "archive", "new", "set"):
        return _said(verb, 1 if verb.force == Force.MILD else 3 + (" " in verb.phrase))
    verb = None if _QUERY_NAME.fullmatch(name) or "/" in value else verb_in(value)
    if verb and not verb.others and verb.force > Force.MILD:  # it may as well be the name of a page
        return _said(verb, 2 if verb.force == Force.SIGN_OUT and len(words_of(value)) > 2 else 1)
    return None


def _token_sign(name: str, value: str, tokens_count: bool) -> _Sign | None:
    if tokens_count and _DIGEST_PARAMETER.fullmatch(f"{name}={value}"):
        return _Sign(3, f"it carries the one-time token '{name[:40]}'")
    is_token = _FORGERY_GUARD.fullmatch(name) or (_TOKEN_NAME.fullmatch(name) and not _PAGING_TOKEN.fullmatch(name))
    if not (is_token and tokens_count and _TOKEN_VALUE.fullmatch(value)):
        return None
    is_plain = name.lower().endswith(("hash", "_key")) and not _FORGERY_GUARD.fullmatch(name)  # as of a commit
    return _Sign(1 if is_plain else 3, f"it carries the one-time token '{name[:40]}'")


def _label_sign(control: Control, signed_in: bool) -> _Sign | None:
    attributes = control.attributes
    label = control.text.strip() or attributes.get("aria-label") or attributes.get("title") or ""
    verb = verb_in(label)
    if not verb or verb.position > (1 if verb.force == Force.SIGN_OUT else 0) or verb.others > 2:
        return None
    wording = f"its text says '{verb.phrase}'"
    if not control.url:  # a button has no other purpose than what it says
        return _Sign(ENOUGH if verb.force > Force.MILD or not verb.others else 2, wording)
    if verb.force == Force.MILD or verb.others > 1:
        return _Sign(1, wording)
    if verb.force == Force.SIGN_OUT and signed_in and not verb.others and not _names_its_page(control.url, verb):
        return _Sign(3, wording)
    return _Sign(1 if _names_its_page(control.url, verb) else 2, wording)


def _names_its_page(url: str, verb: Verb) -> bool:
    """Whether the label may be only the title of what the URL names, as in `/shop/delete` or `?id=logout`."""
    _, _, path, query = split(url)
    names = [*path.split("/"), *(value for name, value in query_pairs(query) if not _COMMAND_NAME.fullmatch(name))]
    letters = verb.phrase.replace(" ", "")
    return any(letters in "".join(words_of(unquote(name))) for name in names)


def _attribute_signs(attributes: Mapping[str, str | None]) -> Iterator[_Sign]:
    methods = ((attributes.get(name) or "get").upper() for name in METHOD_ATTRIBUTES)
    if method := next((method for method in methods if method in ("POST", "PUT", "PATCH", "DELETE")), None):
        yield _Sign(2 * ENOUGH, f"it is marked to be sent as {method}")
    elif name := next((name for name in SENDING_ATTRIBUTES if name in attributes), None):
        yield _Sign(2 * ENOUGH, f"it has {name}")
    if any(name in attributes for name in CONFIRM_ATTRIBUTES) or "confirm(" in (attributes.get("onclick") or ""):
        yield _Sign(3, "it asks for confirmation")
    is_button = attributes.get("role") == "button" or re.search(r"\b(?:btn|button)", attributes.get("class") or "")
    if is_button or "nofollow" in (attributes.get("rel") or "").lower():
        yield _Sign(1)
