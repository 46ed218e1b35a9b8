"""The text that a crawl has seen so far, by which a view is found to add nothing."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote_plus

from syndscrapy.policy.traps.marks import DATE_WORD, FEWEST_FIGURES, MOMENT, WORD, image_mark
from syndscrapy.policy.traps.shape import TOKEN

#: Of the latest pages, this much text is kept unread. A site that has no views never pays for reading it.
MOST_UNREAD = 4_000_000
MOST_MARKS = 200_000

_PRICE = re.compile(r"[$€£¥₹₽]\s?\d|\d\s?(?:[$€£¥₹₽]|[A-Z]{3}\b)")
MEDIA = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|mp[34]|webm)(?:$|[?&])", re.I)
_DIGIT = re.compile(r"\d")
_SENTENCE_ENDS = ("\n", ". ")
_TRIMMED = " \t\r\xa0.,:;|*+>-–·()"


class Shown(NamedTuple):
    """What a page shows."""

    url: str
    title: str
    #: Its text nodes, with U+001F between them.
    nodes: str
    #: The references of its links and images.
    targets: Sequence[str] = ()


class Novelty(NamedTuple):
    """The ways in which a page differs from all before it."""

    #: A sentence or price, or a word in its title, apart from dates and the words of its URL.
    text: bool = False
    title_word: bool = False
    #: Several figures, a picture or a recording.
    data: bool = False
    #: Anything at all, be it one digit.
    anything: bool = False


def sentences_of(nodes: str) -> set[str]:
    """A page's source and its diffs repeat its sentences, though not its blocks."""
    for end in _SENTENCE_ENDS:
        nodes = nodes.replace(end, "\x1f")
    return {piece.strip(_TRIMMED) for piece in set(nodes.split("\x1f"))} - {""}


class SeenText:
    """Hashes of sentences. Whatever is forgotten looks new, which delays a cut and never causes one."""

    def __init__(self) -> None:
        self._unread: deque[Shown] = deque()
        self._unread_size = 0
        self._marks: set[int] = set()
        self._older: set[int] = set()

    def add(self, page: Shown) -> None:
        self._unread.append(page)
        self._unread_size += _size(page)
        while self._unread_size > MOST_UNREAD:
            self._unread_size -= _size(self._unread.popleft())

    def novelty(self, page: Shown) -> Novelty:
        """Also takes the page in."""
        while self._unread:
            self._take_in(self._unread.popleft())
        self._unread_size = 0
        sentences, title_words, media = self._take_in(page)
        own = set(WORD.findall(unquote_plus(unquote_plus(page.url)).lower()))
        bare = [TOKEN.sub(" ", MOMENT.sub(" ", sentence)) for sentence in sentences]
        wordings = self._unseen(filter(None, (_wording(sentence, own) for sentence in bare)), "wording")
        figures = sum(bool(_DIGIT.search(sentence)) for sentence in bare)
        return Novelty(
            text=bool(wordings) or any(map(_PRICE.search, bare)),
            title_word=any(word not in own and not DATE_WORD.fullmatch(word) for word in title_words),
            data=bool(media) or figures >= FEWEST_FIGURES,
            anything=bool(sentences or title_words or media),
        )

    def _take_in(self, page: Shown) -> tuple[list[str], list[str], list[str]]:
        """Gives what was new: sentences, words of the title, and media."""
        return (
            self._unseen(sentences_of(page.nodes) | {page.title}, ""),
            self._unseen(WORD.findall(page.title.lower()), "title"),
            self._unseen((str(image_mark(target)) for target in page.targets if MEDIA.search(target)), "media"),
        )

    def _unseen(self, texts: Iterable[str], kind: str) -> list[str]:
        if len(self._marks) > MOST_MARKS:
            self._marks, self._older = set(), self._marks
        by_mark = {hash((kind, text)): text for text in texts}
        fresh = by_mark.keys() - self._marks
        self._marks |= fresh
        return [by_mark[mark] for mark in fresh if mark not in self._older]


def _size(page: Shown) -> int:
    return len(page.nodes) + 80 * len(page.targets) + 400


def _wording(sentence: str, own: set[str]) -> str:
    words = WORD.findall(sentence.lower())
    return " ".join(word for word in words if word not in own and not DATE_WORD.fullmatch(word))
