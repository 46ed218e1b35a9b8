"""Which entries only show the edits of others: listings, feeds and site-wide text.

A page leads a row if any edited line of it is its own. In doubt, a line is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from syndscrapy.change.grouping.entries import Entry, Line, PageFacts, Pages, nearest
from syndscrapy.change.grouping.pictures import picture_causes
from syndscrapy.change.grouping.views import Views
from syndscrapy.change.trade import is_bare_trade, trade_facts

#: A line with no more words than this is a label. A line about another page may have as many of its own.
_LABEL_WORDS = 5
#: Unrelated pages share an edit if this many have it, or if its line has this many words.
_SITE_WIDE_PAGES, _TELLING_WORDS = 3, 8
_MOST_SHARERS = 50
_DATE = re.compile(r"\d+[:/-]\d|\d+\.\d+\.\d|(?:19|20)\d\d$")
_COUNT = re.compile(r"\d \w{3}|\bof \d|\(\d+\)")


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


def _opposite(line: Line) -> str:
    return "-" if line.sign == "+" else "+"


class Causes:
    """Sets `leads` and `causes` on each of a batch of entries."""

    def __init__(self, entries: list[Entry], pages: Pages, told: int = 0) -> None:
        self._entries, self._pages, self._told = entries, pages, told
        self._views = Views(entries, pages)
        self._words = {url: frozenset(page.words) for url, page in pages.items()}
        self._by_url: dict[str, list[Entry]] = defaultdict(list)
        self._with_edit: dict[tuple[str, frozenset[str]], list[Entry]] = defaultdict(list)
        self._with_line: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._edited_words: dict[tuple[Entry, str], set[str]] = defaultdict(set)
        self._near_line = Counter[tuple[str, str]]()
        #: The entries with no more to show than items that have entered or left a list.
        self._shifted: list[Entry] = []
        self._cause_of: dict[tuple[Entry, str], Entry] = {}
        for entry in sorted(entries, key=self.rank):
            for url in entry.urls:
                self._by_url[url].append(entry)
            for edit in {(line.sign, line.fresh) for line in entry.lines if line.fresh}:
                self._with_edit[edit].append(entry)
            for sign, text in {(line.sign, line.text) for line in entry.lines}:
                self._with_line[sign, text].append(entry)
            for line in entry.lines:
                self._edited_words[entry, line.sign].update(line.words, line.targets)
            self._near_line.update({(line.text, url) for line in entry.lines for url in line.nearby})

    def _facts(self, entry: Entry) -> PageFacts:
        return self._pages.get(entry.url, PageFacts())

    def rank(self, entry: Entry) -> tuple[bool, bool, int, int, int]:
        """Lowest for the page where an edit most likely belongs."""
        page = self._facts(entry)
        return bool(page.duplicate_of), page.noindex, entry.url.count("="), len(entry.url), entry.cursor

    def find(self) -> None:
        pictures = picture_causes(sorted(self._entries, key=self.rank))
        for entry in pictures:  # no line is about one of these
            self._by_url[entry.url].remove(entry)
        for entry in sorted(self._entries, key=self.rank):
            if entry.is_edit:
                self._trace_lines(entry)
        for entry in (*self._shifted, *reversed(self._shifted)):
            self._follow_shift(entry)
        for entry in self._entries:
            if entry in pictures:
                entry.leads, entry.causes = False, [pictures[entry]]
            elif original := self._views.original(entry):
                entry.leads = False
                entry.causes = [original] if self._views.is_aside(entry, original) else entry.causes or [original]

    def _trace_lines(self, entry: Entry) -> None:
        has_own = bool(entry.change.fields or entry.change.note)
        causes, guesses, has_own_links = list[Entry](), list[Entry](), False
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
                has_own, has_own_links = has_own or not line.targets, has_own_links or bool(line.targets)
        # A page that tells of many others' edits is a list of them, and its other links move along.
        has_own = has_own or (has_own_links and len({*causes, *guesses}) < _SITE_WIDE_PAGES)
        entry.causes = list(dict.fromkeys(causes or ([] if has_own else guesses)))
        entry.leads = has_own or not entry.causes
        if not (has_own or causes):
            self._shifted.append(entry)

    def _follow_shift(self, entry: Entry) -> None:
        """A list that has only traded items with its neighbour shows the edit that its neighbour shows."""
        for line in entry.lines:
            for other in self._with_line.get((_opposite(line), line.text), ()) if line.targets else ():
                if not other.leads and (causes := [cause for cause in other.causes if not cause.is_edit]):
                    entry.leads, entry.causes = False, causes
                    return

    def _is_edited_in_place(self, other: Entry, line: Line) -> bool:
        return other.url in line.nearby and line.fresh <= self._edited_words[other, line.sign] - {other.url}

    def _subject(self, entry: Entry, line: Line, *, edited: bool) -> Entry | None:
        """The entry of the page that the line is about, going by the links in it and around it.

        It is one that was `edited`, or else one that came, went or was renamed.
        """
        for url in line.nearby:
            other = nearest(self._by_url.get(url, ()), entry)
            if not other or other.is_edit != edited or self._views.is_part_of(other, entry):
                continue
            words = self._edited_words[other, line.sign]
            if edited and not self._may_be_about(line, url):
                continue
            if line.fresh <= words:
                return other
            if url in line.targets and _are_numbers(line.fresh) and not trade_facts(line.text):
                return other  # its size, or its count of replies
            if edited and url not in line.fresh:
                continue
            strange = (line.fresh & line.words) - words - self._words.get(other.url, frozenset())
            if url in line.targets and _are_few(strange):
                return other
            is_part_of_item = url in line.item and line.words and not (line.is_replacement and _are_numbers(line.fresh))
            if is_part_of_item and not strange and not self._has_closer_subject(line, url):
                return other
        return None

    def _may_be_about(self, line: Line, url: str) -> bool:
        """Not if it belongs to another item, or if many pages have it and most of them with no such link near it."""
        if line.item and url not in line.item and not line.is_replacement:
            return False
        sharers = len(self._with_line[line.sign, line.text])
        return self._is_alone(line) or 2 * self._near_line[line.text, url] > sharers - 1

    def _has_closer_subject(self, line: Line, url: str) -> bool:
        """A nearer link leads to another page that has the line's words."""
        closer = line.nearby[: line.nearby.index(url)]
        return any(line.words <= self._words.get(other, frozenset()) for other in closer)

    def _sharer(self, entry: Entry, line: Line) -> Entry | None:
        """Another entry with the same edit, if the edit belongs there rather than here."""
        page = self._facts(entry)
        for other in self._with_edit[line.sign, line.fresh][:_MOST_SHARERS]:
            is_listed = other.url in page.links and len(page.links) > len(self._facts(other).links)
            if (
                is_listed
                and other.url != entry.url
                and self._is_alone(line)
                and not self._views.is_part_of(other, entry)
            ):
                return other
        sharers = self._with_line[line.sign, line.text][:_MOST_SHARERS]
        first = min(sharers, key=lambda other: other.cursor > self._told)
        if first.url == entry.url:
            return None
        if page.fingerprint and page.fingerprint == self._facts(first).fingerprint:
            return first
        is_site_wide = len({other.url for other in sharers}) >= _SITE_WIDE_PAGES
        is_telling = len(line.words) >= _TELLING_WORDS and first.cursor > self._told  # or this page would go untold
        return first if (is_site_wide or is_telling) and not is_bare_trade(line.text) else None

    def _is_alone(self, line: Line) -> bool:
        """The edit is not one that a whole site has, in which case a link would mean nothing."""
        return is_bare_trade(line.text) or len(self._with_line[line.sign, line.text]) < _SITE_WIDE_PAGES

    def _is_teaser(self, entry: Entry, line: Line) -> bool:
        """Part of an item that has entered or left a list, as when a new one pushes the last to the next page."""
        if line.item and not is_bare_trade(line.text) and self._with_line.get((_opposite(line), line.text)):
            return True
        for url in line.item:
            if url not in entry.urls and (words := self._words.get(url)):
                strange = line.words - words
                if len(strange) <= len(line.words) // 5 or (url in line.targets and _are_few(strange)):
                    return True
        return False
