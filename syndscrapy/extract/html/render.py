"""Whether a page seems to need a browser before it shows its content."""

import re
from collections.abc import Sequence

from syndscrapy.extract.content.page_content import MOUNT_POINTS
from syndscrapy.extract.html.document import Document
from syndscrapy.records import Render

FEW_VISIBLE_WORDS = 50
FEW_CONTENT_WORDS = 20
#: Beside more words than this, a plea for JavaScript is about some part of the page, such as its comments.
WORDS_BESIDE_A_PLEA = 100
#: Selects the elements that scripts are expected to fill.
ROOTS = ",".join(["main", "[role=main]", *(f"#{name}" for name in sorted(MOUNT_POINTS))])

_PLEA = re.compile(
    r"(?:enable|turn on|activate|allow|requires?|needs?|without|active[rz]|activa|habilit[ae]|abilita|включите)\b"
    r"[^.!?]{0,30}\bjavascript|javascript\b[^.!?]{0,30}"
    r"(?:required|needed|enabled|disabled|turned off|not available|aktivier|erforderlich|désactivé|を有効)",
    re.IGNORECASE,
)
_WAITING = re.compile(
    r"\b(?:loading|please wait|lädt|wird geladen|chargement|cargando|carregando|caricamento|загрузка)\b"
    r"|読み込み中|加载中",
    re.IGNORECASE,
)


def _word_count(text: str) -> int:
    """Exact enough near the thresholds. Scripts written without spaces are measured by their bytes."""
    words = text.split(maxsplit=WORDS_BESIDE_A_PLEA)
    return sum(1 if word.isascii() else len(word[:500].encode()) // 6 or 1 for word in words)


def is_placeholder(text: str) -> bool:
    """Whether the text is nothing, or only stands in for what scripts are to bring."""
    words = _word_count(text)
    return not words or (words < FEW_CONTENT_WORDS and bool(_WAITING.search(text))) or _pleads(text, words)


def _pleads(text: str, words: int) -> bool:
    return words < WORDS_BESIDE_A_PLEA and bool(_PLEA.search(text))


def is_blank(document: Document) -> bool:
    """A page that is merely short is not."""
    content = document.content
    is_hollow = bool(content.empty_roots) and _word_count(content.nodes) < FEW_VISIBLE_WORDS
    return is_hollow or (is_placeholder(content.nodes) and bool(content.text or not content.targets))


def is_slight(document: Document) -> bool:
    """Whether a rendered page shows so little that it may still be its shell."""
    return _word_count(document.content.nodes) < FEW_VISIBLE_WORDS or is_blank(document)


def _shell_signs(document: Document) -> list[str]:
    """A framework's marker is none, as its pages may have been rendered on the server."""
    if not document.has_script:
        return []
    content = document.content
    signs = [f"{name} is empty" for name in dict.fromkeys(content.empty_roots)]
    words = _word_count(content.nodes)
    if words < FEW_VISIBLE_WORDS and words + _word_count(content.boilerplate) < FEW_VISIBLE_WORDS:
        signs.append(f"it has scripts and under {FEW_VISIBLE_WORDS} visible words")
    elif words < FEW_CONTENT_WORDS:
        signs.append(f"it has scripts and under {FEW_CONTENT_WORDS} words outside its navigation")
    if _pleads(content.nodes, words):
        signs.append("it says that it needs JavaScript")
    return signs


def assess_render(document: Document, missing: Sequence[str] = (), *, route: str = "") -> Render:
    """`missing` names what the user wants and the page lacks. Without a script, nothing could bring that."""
    reasons = _shell_signs(document)
    if document.has_script:
        reasons += [f"{name} matches nothing" for name in missing]
        reasons += ["its URL names a hash route"] if route else []
    return Render(bool(reasons), reasons)
