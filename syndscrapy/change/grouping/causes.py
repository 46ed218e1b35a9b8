"""Which entries only show the edits of others: listings and feeds, other views of a page, and site-wide text.

A page leads a row if any edited line of it is its own. In doubt, a line is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations
from urllib.parse import parse_qsl

from syndscrapy.change.grouping.entries import Entry, Line, PageFacts, Pages, phrases_of, words_of
from syndscrapy.change.trade import is_bare_trade, trade_facts
from syndscrapy.policy.urls import split

#: A line with no more words than this is a label. A line about another page may have as many of its own.
_LABEL_WORDS = 5
#: Unrelated pages share an edit if this many have it, or if its line has this many words.
_SITE_WIDE_PAGES, _TELLING_WORDS = 3, 8
#: A new page repeats another if the other has this share of its phrases.
_REPEATED = 0.6
_MOST_PARAMETERS, _MOST_SHARERS = 6, 50
_DATE = re.compile(r"\d+[:/-]\d|\d+\.\d+\.\d|(?:19|20)\d\d$")
_COUNT = re.compile(r"\d \w{3}|\bof \d|\(\d+\)")

#: An origin with a path, and the parameters of a query.
Address = tuple[str, frozenset[tuple[str, str]]]


def _address(url: str) -> Address:
    scheme, host, path, query = split(url)
    return scheme + host + path.rstrip("/"), frozenset(parse_qsl(query, keep_blank_values=True))


def _wider_addresses(url: str) -> Iterator[Address]:
    """The address with fewer parameters, and then the two folders above it, short of the home page."""
    path, parameters = _address(url)
    for size in reversed(range(min(len(parameters), _MOST_PARAMETERS))):
        yield from ((path, frozenset(kept)) for kept in combinations(sorted(parameters)[:_MOST_PARAMETERS], size))
    for _ in range(2):
        if (path := path.rpartition("/")[0]).count("/") < 3:
            return
        yield path, frozenset()


def _is_bookkeeping(line: Line) -> bool:
    """A date, or a count of results, that moves along with some other edit."""
    if not (line.is_replacement and _are_numbers(line.fresh)) or trade_facts(line.text):
        return False
    if all(_DATE.match(word) for word in line.fresh):
        return len(line.words) <= 3 * _LABEL_WORDS
    return len(line.words) <= 2 * _LABEL_WORDS and " | " not in line.text and bool(_COUNT.search(line.text))


def _are_numbers(words: Iterable[str]) -> bool:
    return all(word[0].isdigit() for word in words)


def _are_few(words: Iterable[str]) -> bool:
    return sum(not word[0].isdigit() for word in words) <= _LABEL_WORDS


def _nearest(entries: Iterable[Entry], entry: Entry) -> Entry | None:
    """Of one page's entries, the one that is closest in the log."""
    others = (other for other in entries if other.url != entry.url)
    return min(others, key=lambda other: abs(other.cursor - entry.cursor), default=None)


class Causes:
    """Sets `leads` and `causes` on each of a batch of entries."""

    def __init__(self, entries: list[Entry], pages: Pages) -> None:
        self._entries, self._pages = entries, pages
        self._words = {url: frozenset(page.words) for url, page in pages.items()}
        self._phrases = cache(lambda url: phrases_of(pages.get(url, PageFacts()).words))
        self._at: dict[Address, list[Entry]] = defaultdict(list)
        self._by_url: dict[str, list[Entry]] = defaultdict(list)
        self._with_edit: dict[tuple[str, frozenset[str]], list[Entry]] = defaultdict(list)
        self._with_line: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._edited_words: dict[tuple[Entry, str], set[str]] = defaultdict(set)
        self._cause_of: dict[tuple[Entry, str], Entry] = {}
        for entry in sorted(entries, key=self.rank):
            for url in entry.urls:
                self._at[_address(url)].append(entry)
                self._by_url[url].append(entry)
            for edit in {(line.sign, line.fresh) for line in entry.lines if line.fresh}:
                self._with_edit[edit].append(entry)
            for sign, text in {(line.sign, line.text) for line in entry.lines}:
                self._with_line[sign, text].append(entry)
            for line in entry.lines:
                self._edited_words[entry, line.sign].update(line.words, line.targets)

    def _facts(self, entry: Entry) -> PageFacts:
        return self._pages.get(entry.url, PageFacts())

    def rank(self, entry: Entry) -> tuple[bool, bool, int, int, int]:
        """Lowest for the page where an edit most likely belongs."""
        page = self._facts(entry)
        return bool(page.duplicate_of), page.noindex, len(_address(entry.url)[1]), len(entry.url), entry.cursor

    def find(self) -> None:
        for entry in sorted(self._entries, key=self.rank):
            if entry.is_edit:
                self._trace_lines(entry)
        for entry in self._entries:
            if original := self._original(entry):
                entry.leads = False
                entry.causes = [original] if self._is_aside(entry, original) else entry.causes or [original]

    def _trace_lines(self, entry: Entry) -> None:
        has_own = bool(entry.change.fields or entry.change.note)
        causes, guesses = list[Entry](), list[Entry]()
        for line in entry.lines:
            if not line.fresh or _is_bookkeeping(line):
                continue
            cause = self._subject(entry, line, edited=False)
            is_teaser = not cause and self._is_teaser(entry, line)
            cause = cause or self._subject(entry, line, edited=True) or self._sharer(entry, line)
            if cause:
                # What that page shows in the same line, and not all else that it shows.
                self._cause_of[entry, line.text] = cause = self._cause_of.get((cause, line.text), cause)
                is_guess = is_teaser and not self._is_edited_in_place(cause, line)
                (guesses if is_guess else causes).append(cause)
            elif not is_teaser:
                has_own = True
        entry.causes = list(dict.fromkeys(causes or ([] if has_own else guesses)))
        entry.leads = has_own or not entry.causes

    def _is_edited_in_place(self, other: Entry, line: Line) -> bool:
        return other.url in line.nearby and line.fresh <= self._edited_words[other, line.sign] - {other.url}

    def _is_part_of(self, other: Entry, entry: Entry) -> bool:
        """`other` is at an address below the entry's own, and is no page in its own right."""
        if not (above := {_address(url) for url in entry.urls}.intersection(_wider_addresses(other.url))):
            return False
        if other.change.change == "new" and self._repeats(other, entry):
            return True
        path, parameters = above.pop()
        is_query = path == _address(other.url)[0] and (bool(parameters) or self._is_aside(other, entry))
        return is_query or (bool(title := self._facts(entry).title) and title == self._facts(other).title)

    def _subject(self, entry: Entry, line: Line, *, edited: bool) -> Entry | None:
        """The entry of the page that the line is about, going by the links in it and around it.

        It is one that was `edited`, or else one that came, went or was renamed.
        """
        for url in line.nearby:
            other = _nearest(self._by_url.get(url, ()), entry)
            if not other or other.is_edit != edited or self._is_part_of(other, entry):
                continue
            words = self._edited_words[other, line.sign]
            if line.fresh <= words:
                return other
            if edited and url not in line.fresh:
                continue
            strange = (line.fresh & line.words) - words - self._words.get(other.url, frozenset())
            if url in line.targets and _are_few(strange):
                return other
            is_part_of_item = url in line.item and line.words and not (line.is_replacement and _are_numbers(line.fresh))
            if is_part_of_item and not strange and not self._has_closer_subject(line, url):
                return other
        return None

    def _has_closer_subject(self, line: Line, url: str) -> bool:
        """A nearer link leads to another page that has the line's words."""
        closer = line.nearby[: line.nearby.index(url)]
        return any(line.words <= self._words.get(other, frozenset()) for other in closer)

    def _sharer(self, entry: Entry, line: Line) -> Entry | None:
        """Another entry with the same edit, if the edit belongs there rather than here."""
        page = self._facts(entry)
        for other in self._with_edit[line.sign, line.fresh][:_MOST_SHARERS]:
            is_listed = other.url in page.links and len(page.links) > len(self._facts(other).links)
            if is_listed and other.url != entry.url and self._is_alone(line) and not self._is_part_of(other, entry):
                return other
        first, *rest = self._with_line[line.sign, line.text][:_MOST_SHARERS]
        if first.url == entry.url:
            return None
        if page.fingerprint and page.fingerprint == self._facts(first).fingerprint:
            return first
        is_site_wide = len({other.url for other in (first, *rest)}) >= _SITE_WIDE_PAGES
        return first if (is_site_wide or len(line.words) >= _TELLING_WORDS) and not is_bare_trade(line.text) else None

    def _is_alone(self, line: Line) -> bool:
        """The edit is not one that a whole site has, in which case a link would mean nothing."""
        return is_bare_trade(line.text) or len(self._with_line[line.sign, line.text]) < _SITE_WIDE_PAGES

    def _is_teaser(self, entry: Entry, line: Line) -> bool:
        """Part of an item that has entered or left a list, as when a new one pushes the last to the next page."""
        opposite = "-" if line.sign == "+" else "+"
        if line.item and not is_bare_trade(line.text) and self._with_line.get((opposite, line.text)):
            return True
        for url in line.item:
            if url not in entry.urls and (words := self._words.get(url)):
                strange = line.words - words
                if len(strange) <= len(line.words) // 5 or (url in line.targets and _are_few(strange)):
                    return True
        return False

    def _is_aside(self, entry: Entry, original: Entry) -> bool:
        """The site marks it as no page of its own."""
        page = self._facts(entry)
        return bool(page.duplicate_of) or (page.noindex and not self._facts(original).noindex)

    def _original(self, entry: Entry) -> Entry | None:
        """The entry of the page that this one is a copy or another view of."""
        page = self._facts(entry)
        if page.duplicate_of and (original := _nearest(self._by_url.get(page.duplicate_of, ()), entry)):
            return original
        for address in (address for url in entry.urls for address in _wider_addresses(url)):
            wider = _nearest(self._at.get(address, ()), entry)
            if wider and self._is_view(entry, wider, address):
                return wider
        return self._listed_arrival(entry) if entry.change.change == "new" and not entry.moved_from else None

    def _listed_arrival(self, entry: Entry) -> Entry | None:
        """The new page that this new one only lists, as the first list of a new tag does."""
        page = self._facts(entry)
        for url in sorted(page.links.intersection(self._by_url)):
            other = _nearest(self._by_url[url], entry)
            if not other or other.change.change != "new" or self._is_part_of(other, entry):
                continue
            if len(page.words) < len(self._facts(other).words) * _REPEATED and self._repeats(entry, other):
                return other
        return None

    def _is_view(self, entry: Entry, wider: Entry, address: Address) -> bool:
        path, parameters = address
        is_query = any(path == _address(url)[0] for url in entry.urls)
        if is_query and self._is_aside(entry, wider):
            return True
        if wider.moved_from and self._is_part_of(entry, wider):
            return True
        if entry.is_edit:
            edits = {(line.sign, line.fresh) for line in wider.lines}
            shared = [(line.sign, line.fresh) in edits for line in entry.lines if line.fresh]
            if is_query and parameters:
                return any(shared)
            return 2 * sum(shared) > len(shared) and self._is_part_of(entry, wider)
        if entry.change.change == "gone" and not entry.moved_from:
            has_gone = wider.change.change == "gone" or bool(wider.moved_from)
            return has_gone and (is_query or self._repeats(entry, wider))
        if entry.moved_from:
            return False
        if wider.is_edit and wider.leads and self._is_titled_after(entry, wider):  # such as a product's new review
            return self._is_mostly_in(entry, wider)
        return (not wider.is_edit and self._is_part_of(entry, wider)) or self._repeats(entry, wider)

    def _is_titled_after(self, entry: Entry, other: Entry) -> bool:
        title, theirs = self._facts(entry).title, self._facts(other).title
        return bool(title and theirs and theirs in title)

    def _is_mostly_in(self, entry: Entry, other: Entry) -> bool:
        words = self._words.get(entry.url, frozenset())
        return bool(words) and len(words & self._words.get(other.url, frozenset())) >= _REPEATED * len(words)

    def _repeats(self, entry: Entry, other: Entry) -> bool:
        """Its text is mostly the other's, and not just what the other has gained by listing it."""
        phrases = self._phrases(entry.url)
        shared = phrases & self._phrases(other.url)
        if not phrases or len(shared) < _REPEATED * len(phrases):
            return False
        gained = phrases_of(word for line in other.lines if line.sign == "+" for word in words_of(line.text))
        return len(shared - gained) >= len(shared) / 3
