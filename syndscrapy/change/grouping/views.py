"""Which entries are of a copy or another view of a page, such as its history, a reply form or a sorted list."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from urllib.parse import parse_qsl

from syndscrapy.change.grouping.entries import Entry, PageFacts, Pages, nearest, phrases_of, words_of
from syndscrapy.policy.urls import split

#: A new page repeats another if the other has this share of its phrases.
_REPEATED = 0.6
_MOST_PARAMETERS = 6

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


class Views:
    """Finds the entry, if any, of the page that another entry's is a view of."""

    def __init__(self, entries: list[Entry], pages: Pages) -> None:
        self._pages = pages
        self._phrases = cache(lambda url: phrases_of(pages.get(url, PageFacts()).words))
        self._at: dict[Address, list[Entry]] = defaultdict(list)
        self._by_url: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            for url in entry.urls:
                self._at[_address(url)].append(entry)
                self._by_url[url].append(entry)

    def _facts(self, entry: Entry) -> PageFacts:
        return self._pages.get(entry.url, PageFacts())

    def is_part_of(self, other: Entry, entry: Entry) -> bool:
        """`other` is at an address below the entry's own, and is no page in its own right."""
        if not (above := {_address(url) for url in entry.urls}.intersection(_wider_addresses(other.url))):
            return False
        if other.change.change == "new" and self._repeats(other, entry):
            return True
        path, parameters = above.pop()
        is_query = path == _address(other.url)[0] and (bool(parameters) or self.is_aside(other, entry))
        return is_query or (bool(title := self._facts(entry).title) and title == self._facts(other).title)

    def is_aside(self, entry: Entry, original: Entry) -> bool:
        """The site marks it as no page of its own."""
        page = self._facts(entry)
        if page.duplicate_of or not page.noindex:
            return bool(page.duplicate_of)
        # Where the page itself is noindex too, the hint says little.
        return not self._facts(original).noindex or (
            entry not in original.causes and self._is_titled_after(entry, original)
        )

    def original(self, entry: Entry) -> Entry | None:
        """The entry of the page that this one is a copy or another view of."""
        page = self._facts(entry)
        if page.duplicate_of and (original := nearest(self._by_url.get(page.duplicate_of, ()), entry)):
            return original
        for address in (address for url in entry.urls for address in _wider_addresses(url)):
            wider = nearest(self._at.get(address, ()), entry)
            if wider and self._is_view(entry, wider, address):
                return wider
        return self._listed_arrival(entry) if entry.change.change == "new" and not entry.moved_from else None

    def _listed_arrival(self, entry: Entry) -> Entry | None:
        """The new page that this new one only lists, as the first list of a new tag does."""
        page = self._facts(entry)
        for url in sorted(page.links.intersection(self._by_url)):
            other = nearest(self._by_url[url], entry)
            if not other or other.change.change != "new" or self.is_part_of(other, entry):
                continue
            if len(page.words) < len(self._facts(other).words) * _REPEATED and self._repeats(entry, other):
                return other
        return None

    def _is_view(self, entry: Entry, wider: Entry, address: Address) -> bool:
        path, parameters = address
        is_query = any(path == _address(url)[0] for url in entry.urls)
        if is_query and self.is_aside(entry, wider):
            return True
        if wider.moved_from and self.is_part_of(entry, wider):
            return True
        if entry.is_edit:
            edits = {(line.sign, line.fresh) for line in wider.lines}
            shared = [(line.sign, line.fresh) in edits for line in entry.lines if line.fresh]
            if is_query and parameters:
                return any(shared)
            return 2 * sum(shared) > len(shared) and self.is_part_of(entry, wider)
        if entry.change.change == "gone" and not entry.moved_from:
            has_gone = wider.change.change == "gone" or bool(wider.moved_from)
            return has_gone and (is_query or self._repeats(entry, wider))
        if entry.moved_from:
            return False
        if wider.is_edit and wider.leads and self._is_titled_after(entry, wider):  # such as a product's new review
            return self._is_mostly_in(entry, wider)
        return (not wider.is_edit and self.is_part_of(entry, wider)) or self._repeats(entry, wider)

    def _is_titled_after(self, entry: Entry, other: Entry) -> bool:
        title, theirs = self._facts(entry).title, self._facts(other).title
        return bool(title and theirs and theirs in title)

    def _is_mostly_in(self, entry: Entry, other: Entry) -> bool:
        words = set(self._facts(entry).words)
        return bool(words) and len(words.intersection(self._facts(other).words)) >= _REPEATED * len(words)

    def _repeats(self, entry: Entry, other: Entry) -> bool:
        """Its text is mostly the other's, and not just what the other has gained by listing it."""
        phrases = self._phrases(entry.url)
        shared = phrases & self._phrases(other.url)
        if not phrases or len(shared) < _REPEATED * len(phrases):
            return False
        gained = phrases_of(word for line in other.lines if line.sign == "+" for word in words_of(line.text))
        return len(shared - gained) >= len(shared) / 3
