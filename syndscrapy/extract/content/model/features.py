"""What the model is told about a block: its size and place in the page, its names, and its first words."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from syndscrapy.extract.content.boxes import HEADINGS, Box

OPENING_WORDS = 8

_NAME_WORD = re.compile("[A-Z]?[a-z]{2,}|[A-Z]{2,}")
_TEXT_WORD = re.compile(r"[^\W\d]+|\d|[$€£©%?]")
_ZEROED = str.maketrans("123456789", "0" * 9)
_NAMING = ("class", "id", "role", "itemprop", "data-testid")
_TAG_GROUPS = (
    *(("div",), ("section",), ("article", "main"), ("aside",), ("header",), ("form", "fieldset"), ("p",)),
    *(("h1",), ("h2",), ("h3", "h4", "h5", "h6"), ("ul", "ol", "dl"), ("li", "dd", "dt"), ("table", "tr", "td")),
)
_TAGS = {tag: number for number, tags in enumerate(_TAG_GROUPS) for tag in tags}
#: The kinds of page that its `<body>` and metadata may hint at, as words in their markup.
_KINDS = ("product", "collection", "category", "topic", "thread", "forum", "article", "post")
#: The same for the types of its structured data.
_TYPES = (b"Product", b"ProductGroup", b"Offer", b"CollectionPage", b"ItemList", b"Article", b"BlogPosting", b"Comment")
_TYPE = re.compile(rb'"@type": ?"(\w+)')
_PRICE = re.compile(r"[$€£] ?\d|\d ?€")
#: Only the text of blocks up to this size is read whole.
_READ = 2000


@lru_cache(maxsize=8192)
def _name_words(names: str) -> tuple[str, ...]:
    return tuple({word.lower() for word in _NAME_WORD.findall(names[:300])})


def name_words(box: Box) -> tuple[str, ...]:
    attributes = box.node.attributes
    names = " ".join([value for name in _NAMING if (value := attributes.get(name))]) if attributes else ""
    is_hidden = "hidden" in attributes or "none" in (attributes.get("style") or "")
    is_unread = attributes.get("aria-hidden") == "true"
    return _name_words(f"{names} TAG{box.tag.upper()}{' HIDING' * is_hidden}{' UNREAD' * is_unread}")


def text_of(box: Box) -> str:
    """All of a small block's text, or the start of a large one's."""
    while box.size > _READ and (first := next((part for part in box.children if part.size), None)):
        box = first
    return box.node.text(separator=" ", strip=True, skip_empty=True)[:_READ]


def text_words(text: str) -> list[str]:
    return _TEXT_WORD.findall(text[:80].lower().translate(_ZEROED))[:OPENING_WORDS]


class Context(NamedTuple):
    """What a block passes down to those in it: the scores of the names and words around it."""

    depth: int = 0
    lowest_name: float = 0
    highest_name: float = 0
    name: float = 0
    lowest_words: float = 0
    in_article: bool = False


class PageFeatures:
    """Makes the features of one page's blocks. `names` and `words` score what blocks are called and begin with."""

    def __init__(self, boxes: list[Box], names: Mapping[str, float], words: Mapping[str, float]) -> None:
        self._names, self._words = names, words
        self.page = page = boxes[0]
        self.title = title = next((box for box in boxes if box.tag == "h1" and box.size), None)
        main = page.main()
        self._titled = {box: up for up, box in enumerate(title.lineage())} if title else {}
        self._main = (main.start, main.start + main.size) if main else None
        # The parent of the most prose in one place, which on most pages is the heart of the content.
        held = Counter[Box]()
        for box in boxes:
            if box.prose and box.parent and not box.children:
                held[box.parent] += box.prose
                held[box.parent.parent or page] += box.prose // 2
        self._heart = heart = max(held, key=held.__getitem__, default=page)
        self._hearted = {box: up for up, box in enumerate(heart.lineage())}
        self._twins = Counter((box.size, box.linked) for box in boxes if box.size > 20 and len(box.children) != 1)
        self._headings = [box for box in boxes if box.tag in HEADINGS and box.size]
        self._heading_starts, self._heading_scores = [box.start for box in self._headings], dict[int, float]()
        self._size, self._prose = page.size or 1, page.prose or 1
        self._title_words = set(text_words(title.node.text())) if title else set()
        self._facts = [
            page.size,
            page.prose / self._size,
            page.linked / self._size,
            heart.prose / self._prose,
            main.size / self._size if main else -1,
            page.size / page.leaves,
            title.start / self._size if title else -1,
            (heart.start - title.start) / self._size if title else 0,
            *self._hints(),
        ]

    def _hints(self) -> list[float]:
        body = self.page.node
        head = body.parser.head
        nodes = head.css("meta[property='og:type'], link[rel=canonical], meta[name=generator]") if head else []
        said = " ".join(filter(None, (value for node in (body, *nodes) for value in node.attributes.values()))).lower()
        types = _TYPE.findall(body.parser.raw_html)
        return [*map(said.count, _KINDS), *map(types.count, _TYPES)]

    def _scores(self, box: Box) -> list[float]:
        return [score for word in name_words(box) if (score := self._names.get(word)) is not None] or [0.0]

    def context(self, box: Box, around: Context, names: list[float] | None = None, wording: float = 0) -> Context:
        names = names or self._scores(box)
        return Context(
            around.depth + 1,
            min(around.lowest_name, *names),
            max(around.highest_name, *names),
            around.name * 0.7 + sum(names) / len(names),
            min(around.lowest_words, wording) if box.size < self._size / 2 else 0,
            around.in_article or box.tag == "article",
        )

    def _heading_score(self, box: Box) -> float:
        """Of the words of the last heading that begins before the block's middle."""
        if not (place := bisect_right(self._heading_starts, box.start + min(box.size // 2, 30))):
            return 0
        if (score := self._heading_scores.get(place)) is None:
            words = [self._words.get(word, 0.0) for word in text_words(text_of(self._headings[place - 1]))]
            score = self._heading_scores[place] = sum(words) / (len(words) or 1)
        return score

    def of(self, box: Box, around: Context) -> tuple[list[float], Context]:
        parent, size, heart = box.parent or box, box.size or 1, self._heart
        names, text = self._scores(box), text_of(box)
        first_words = text_words(text)
        words = [self._words.get(word, 0.0) for word in first_words] or [0.0]
        name, wording = sum(names) / len(names), sum(words) / len(words)
        is_headed = bool(box.children) and box.children[0].tag in HEADINGS
        context = self.context(box, around, names, wording)
        title_distance = box.start - self.title.start if self.title else 0
        return [
            *self._facts,
            *context,
            name,
            min(names),
            max(names),
            wording,
            min(words),
            words[0],
            _TAGS.get(box.tag, -1),
            _TAGS.get(parent.tag, -1),
            is_headed,
            text[-1:] in ".!?" and len(text) > 20,
            len(self._title_words.intersection(first_words)) / (len(self._title_words) or 1),
            len(_PRICE.findall(text)) / (len(text) or 1),
            (text.count(". ") + text.count(", ")) / (len(text) or 1),
            self._heading_score(box),
            box.links,
            box.linked / (box.links or 1),
            box.size,
            box.size / self._size,
            box.prose / size,
            box.prose / self._prose,
            box.linked / size,
            box.code / size,
            box.tabled / size,
            box.size / box.leaves,
            len(box.children),
            self._twins[box.size, box.linked],
            box.start / self._size,
            (self._size - box.start - box.size) / self._size,
            title_distance,
            title_distance / self._size,
            self._titled.get(box, -1),
            _steps_to(box, self._titled),
            self._hearted.get(box, -1),
            _steps_to(box, self._hearted),
            (box.start - heart.start) / self._size,
            box.start - heart.start - heart.size,
            self._main[0] <= box.start < self._main[1] if self._main else -1,
            box.size / (parent.size or 1),
            parent.size / self._size,
            parent.prose / (parent.size or 1),
            parent.linked / (parent.size or 1),
            len(parent.children),
            (box.start - parent.start) / (parent.size or 1),
        ], context


def _steps_to(box: Box, lineage: Mapping[Box, int]) -> int:
    """How far above its start a lineage meets the box's own, or -1 if it is empty."""
    return next((lineage[outer] for outer in box.lineage() if outer in lineage), -1)
