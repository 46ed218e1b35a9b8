"""Whether a page has given way to a notice that its site is down, where no other page can be asked."""

import re
from typing import NamedTuple

from syndscrapy.extract.content.page_content import BOUNDARY
from syndscrapy.lazy import lazy_pattern

#: A notice has at most this many words.
LONGEST_NOTICE = 150

_SITE = r"(?:site|website|service|server|shop|store|system|page)"
_NOTICE = lazy_pattern(
    "|".join(
        (
            r"(?:under(?:going)?|for|in|scheduled|planned|routine|performing|doing)(?: \w+)? maintenance",
            r"maintenance (?:mode|in progress|work|break|window)|^(?:site )?maintenance$|under construction",
            r"(?:be|are|re) (?:right )?back\b|back (?:online|up|soon|shortly)",
            rf"{_SITE}(?: is)?(?: \w+)? (?:unavailable|offline|down|not available|too busy|being (?:updated|upgraded))",
            r"^temporarily (?:unavailable|offline|down|closed)|technical (?:difficulties|problems|issues)",
            r"(?:try again|check back|come back) (?:later|soon|shortly|in a)|something went wrong",
            r"error establishing a database|database (?:connection )?error|critical error|internal server error",
            r"bad gateway|gateway time-?out|account (?:has been )?suspended|welcome to nginx|default page",
            r"wartungs(?:arbeiten|modus)|vorübergehend nicht (?:erreichbar|verfügbar)|(?:bald|gleich) wieder",
            r"en maintenance|maintenance en cours|(?:temporairement|momentanément) indisponible",
            r"(?:en|de) mantenimiento|in manutenzione|em manutenção|(?:in|wegens) onderhoud|przerwa techniczna",
            r"wird (?:\w+ )?gewartet|(?:bald|gleich) zurück|de retour|revenons|volve(?:mos|remos)|torneremo|voltamos|"
            r"zo terug|underhåll|vedligehold|vedlikehold|huoltokatko|údržb[auy]|bakımda|karbantartás|"
            r"(?:техническ|техніч)\w+ (?:обслуж|обслуг|робот)|メンテナンスのため|系[统統](?:维护|維護|升级)",
            r"prace (?:techniczne|serwisowe)|технические работы|メンテナンス中|维护中|維護中|점검 ?중",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)


class Outline(NamedTuple):
    """The little that is needed of one version of a page."""

    title: str | None
    #: Its text nodes, joined by `BOUNDARY`.
    text: str
    links: int


def _words(page: Outline) -> list[str]:
    return page.text.replace(BOUNDARY, " ").lower().split()


def _phrases(page: Outline) -> set[str]:
    lines = (" ".join(line.split()) for line in (page.title or "", *page.text.split(BOUNDARY)))
    return {phrase.lower() for phrase in _NOTICE.findall("\n".join(lines))}


def may_be_notice(page: Outline) -> bool:
    return len(page.text) < 100 * LONGEST_NOTICE and len(_words(page)) <= LONGEST_NOTICE and bool(_phrases(page))


def is_outage_notice(old: Outline, new: Outline) -> bool:
    """A notice replaces most of a page. A status page that reports maintenance keeps its title, links and length."""
    if not may_be_notice(new) or not _phrases(new) - _phrases(old):
        return False
    before, after = _words(old), _words(new)
    if before and len(set(before) & set(after)) * 2 >= len(set(before)):
        return False
    return new.title != old.title or new.links * 2 < old.links or len(after) * 3 < len(before)
