"""Whether a page seems to need a browser before it shows its content."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from syndscrapy.extract.content.page_content import MOUNT_POINTS
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.placeholders import find_placeholders
from syndscrapy.policy.rendering import PART_MISSING, UNPRESSED
from syndscrapy.records import Render

FEW_VISIBLE_WORDS = 50
FEW_CONTENT_WORDS = 20
#: Beside more words than this, a plea for JavaScript is about some part of the page, such as its comments.
WORDS_BESIDE_A_PLEA = 100
#: Content of this many characters, some 400 words, is seldom a mere frame.
FRAME_CHARACTERS = 2500
#: Content with this many links and images is likely to be a list.
LIST_TARGETS = 5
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
    return len(words) + sum(max(len(word[:500].encode()) // 6 - 1, 0) for word in filterfalse(str.isascii, words))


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


def _part_signs(document: Document, *, can_render: bool) -> list[str]:
    """Where a render can settle it, any sign is worth a try. Otherwise only those count that seldom mislead."""
    is_frame = len(document.content.text) < FRAME_CHARACTERS
    if not (can_render or is_frame):
        return []
    found = find_placeholders(document.content, document.html)
    signs = found.telling + (found.doubtful if can_render else [])
    return [f"{PART_MISSING}: {', '.join(signs)}"] if signs else []


def assess_render(
    document: Document,
    missing: Sequence[str] = (),
    *,
    route: str = "",
    button: str | None = None,
    can_render: bool = False,
    expands: bool = False,
) -> Render:
    """`missing` names what the user wants and the page lacks. Without a script, nothing could bring that.

    `button` is the label of a "load more" button.
    """
    reasons = _shell_signs(document)
    if document.has_script:
        reasons = reasons or _part_signs(document, can_render=can_render)
        reasons += [f"{name} matches nothing" for name in missing]
        reasons += ["its URL names a hash route"] if route else []
    if expands and (button or document.has_script):  # each kind has statistics of its own
        kind = "a button" if button else "a list" if len(document.content.targets) >= LIST_TARGETS else "scripts"
        reasons.append(f"--expand tries a page with {kind}")
    return Render(bool(reasons), reasons + ([f"{UNPRESSED}, {button!r}"] if button else []))
