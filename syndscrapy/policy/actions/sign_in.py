"""Recognising a sign-in page by its URL and its title."""

import re
from urllib.parse import unquote

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.urls import query_pairs, split

_WORDS = (
    r"(?:user)?(?:log|sign)[-_ ]?[io]n|sso|anmeld(?:en|ung)|einloggen|connexion|se connecter|iniciar[-_ ]sesi[oó]n"
    r"|accedi|inloggen|zaloguj|войти|вход|ログイン|登录|로그인"
)
_IN_URL = lazy_pattern(rf"(?<![a-z])(?:{_WORDS})(?![a-z]|-[a-z])|/sessions?/new\b|/oauth2?/(?:v2/)?auth", re.I)
_IN_TITLE = lazy_pattern(rf"(?<![a-z])(?:{_WORDS})(?![a-z])|denied|unauthori[sz]ed|session (?:has )?expired", re.I)


def is_sign_in_url(url: str) -> bool:
    """By its host and path, or by a parameter such as `do=login`."""
    _, host, path, query = split(url)
    values = (unquote(value) for _, value in query_pairs(query))
    return any(_IN_URL.search(part) for part in (host + path, *(value for value in values if "/" not in value[:9])))


def is_sign_in_title(title: str) -> bool:
    return bool(_IN_TITLE.search(title))
