"""Learning which views give nothing new, down to single query parameters.

A link is suspected of being a view by its signs: its words, `nofollow`, or being a known page's URL with something
added. Suspects are fetched last. Each is then compared with all that the crawl has seen, and the result is tallied for
each of its traits: a parameter, a parameter with its value, or a tool in its path. The more signs a fruitless page has,
the sooner its traits are cut. A hint alone cuts nothing, and a page that does bring news reopens its traits.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, NamedTuple

from cachetools import LRUCache

from syndscrapy.policy.traps.seen_text import Novelty, SeenText, Shown
from syndscrapy.policy.traps.view_urls import (
    Address,
    Parameter,
    added_segment,
    address_of,
    is_first_page,
    may_be_view,
    places_of,
    refers_to,
    tool_in_path,
)
from syndscrapy.policy.urls import without_params

#: The weight of fruitless pages in a row that cuts a trait, and a page's weight by its number of signs.
PATIENCE = 12
WEIGHTS = (0, 0.5, 2.5, 4)
#: Each fruitful page after a trait's first adds its patience again, up to this many times.
MOST_CREDIT = 20
#: Each value of a parameter is tried once, until the values tried in vain weigh this much.
PATIENCE_WITH_VALUES = 4 * PATIENCE
#: A parameter is cut for a whole folder or site only once it was fruitless on this many paths.
FEWEST_PATHS = 3
#: With this many fruitful values on one path, a parameter is taken to name the page, and is never cut.
SUBJECT_VALUES = 3
#: Of the URLs that a cut would skip, this one is fetched all the same, and then ever fewer.
FIRST_RESAMPLE = 32
MOST_TALLIES = 20_000
MOST_LEARNED_TOOLS = 1000


class Sample(NamedTuple):
    """A URL that was fetched, and what came of it."""

    url: str
    parent_url: str | None
    #: None if it is no HTML page.
    shown: Shown | None = None
    #: It gave no page of its own: it is missing, or redirects to a page that the crawl has.
    is_void: bool = False
    #: Its hints, and whether it asks the visitor to sign in or to write.
    nofollow: bool = False
    noindex: bool = False
    canonical_url: str | None = None
    is_form: bool = False
    #: The crawl knows its path as a page, without the query.
    has_known_path: bool = False
    #: It links to a page that the crawl did not know, and that is no suspect.
    leads_on: bool = False


class Cut(NamedTuple):
    """A reason to skip a URL."""

    pattern: str
    samples: int
    #: The page that it is a view of. The cut holds only if the crawl knows that.
    base: str | None


@dataclass(slots=True)
class Tally:
    """What the pages with one trait have given."""

    pages: int = 0
    fruitful: int = 0
    #: Of the fruitless pages since the last fruitful one: their weight, and that of those with an untried value.
    weight: float = 0
    value_weight: float = 0
    #: A few of their paths, and the parameters that they all had.
    paths: list[str] = field(default_factory=list)
    companions: list[str] | None = None
    #: Values that gave new text, up to `SUBJECT_VALUES`.
    subjects: list[str] = field(default_factory=list)
    skipped: int = 0

    @property
    def is_spent(self) -> bool:
        return self.weight >= PATIENCE * min(max(self.fruitful, 1), MOST_CREDIT)

    @property
    def is_productive(self) -> bool:
        """The first page of any kind has new text, so one proves nothing."""
        return self.fruitful > 1 and not self.is_spent


class Views:
    """One crawl's evidence about views."""

    def __init__(self, stored: Mapping[str, Any], keep: Callable[[str, Any], None]) -> None:
        """`keep` is given each pattern and its tally as they change, to come back as `stored`."""
        self._tallies: LRUCache[str, Tally] = LRUCache(MOST_TALLIES)
        self._tallies.update({pattern: Tally(*state) for pattern, state in stored.items() if "/" in pattern})
        #: Path segments that `nofollow` links add to a page's own path.
        self._tools = {segment for segment in stored if "/" not in segment}
        self._keep = keep
        self._room = MOST_TALLIES - len(stored)
        self._text = SeenText()
        #: Pages for which a view has stood in, as the crawl knows no plainer URL for them.
        self._covered: LRUCache[str, bool] = LRUCache(MOST_TALLIES)
        #: A hint that a site gives everywhere tells nothing.
        self._has_indexable_page = self._has_followed_link = False

    def remember(self, page: Shown, *, noindex: bool) -> None:
        """Take in the text of a page that is not to be judged."""
        self._text.add(page)
        self._has_indexable_page |= not noindex

    def suspects(self, page_url: str, links: Sequence[str], nofollow: Collection[str]) -> dict[str, bool]:
        """Those of a page's links that may be views, each with whether `nofollow` speaks against it."""
        self._has_followed_link = self._has_followed_link or any(link not in nofollow for link in links)
        page, found = address_of(page_url), {}
        for url in links if nofollow or self._tools else filter(may_be_view, links):
            link, is_hinted = address_of(url), self._has_followed_link and url in nofollow
            if is_hinted:
                self._learn_tool(link, page)
            if self._is_suspect(link, page, is_hinted):
                found[url] = is_hinted
        return found

    def _learn_tool(self, link: Address, page: Address) -> None:
        segment = added_segment(link, page)
        if segment and segment not in self._tools and len(self._tools) < MOST_LEARNED_TOOLS:
            self._tools.add(segment)
            self._keep(segment, [])

    def _is_suspect(self, link: Address, page: Address, is_hinted: bool) -> bool:
        if (tool := tool_in_path(link, self._tools)) and not self._is_reliable([tool[0]]):
            return True
        extras = [each for each in self._extras(link) if not self._is_reliable(self._patterns(link, each, page))]
        if not extras:
            return False
        if is_hinted or any(each.is_tool for each in extras) or self._is_variation(link, page):
            return True
        return any(tally.weight for each in extras for tally in self._known(self._patterns(link, each, page)))

    def _is_reliable(self, patterns: Sequence[str]) -> bool:
        tally = next(self._known(patterns), None)
        return tally is not None and tally.fruitful >= max(SUBJECT_VALUES, 0.8 * tally.pages)

    def _known(self, patterns: Sequence[str]) -> Iterator[Tally]:
        return filter(None, map(self._tallies.get, patterns))

    def _extras(self, link: Address) -> list[Parameter]:
        """Its parameters, without those that name the page."""
        if not link.parameters:
            return []
        here = places_of(link.host, link.path)[0]
        tallies = ((each, self._tallies.get(f"{here}?{each.name}=*")) for each in link.parameters)
        return [each for each, tally in tallies if not tally or len(tally.subjects) < SUBJECT_VALUES]

    def _patterns(self, link: Address, parameter: Parameter, page: Address | None) -> list[str]:
        """The traits that a parameter gives, narrowest first: with its value, if that is a choice, and with any."""
        is_choice = parameter.is_choice and parameter.value != "*" and not (page and refers_to(parameter, page))
        values = (parameter.value, "*") if is_choice else ("*",)
        return [f"{place}?{parameter.name}={value}" for value in values for place in places_of(link.host, link.path)]

    def _is_variation(self, link: Address, page: Address | None) -> bool:
        """Whether it is some page's URL with something added, or names the page that links to it."""
        extras = self._extras(link)
        if any(not each.is_identity for each in extras) and len(extras) < len(link.parameters):
            return True
        if not page:
            return False
        if (refers := any(refers_to(each, page) for each in extras)) or link.path != page.path:
            return refers
        changed = set(link.parameters) - set(page.parameters)
        keeps_subject = len(changed) < len(link.parameters) or not (link.is_script or page.parameters)
        return bool(changed) and keeps_subject and not any(each.is_identity for each in changed)

    def is_tallied(self, url: str) -> bool:
        """Whether the URL has any trait. Other pages are only to be remembered."""
        link = address_of(url)
        return bool(self._extras(link) or tool_in_path(link, self._tools))

    def observe(self, sample: Sample) -> bool:
        """Tally a page. True if it has reopened a trait for which URLs were skipped."""
        link, page = address_of(sample.url), address_of(sample.parent_url) if sample.parent_url else None
        tool, extras = tool_in_path(link, self._tools), self._extras(link)
        is_new, signs = self._weigh(sample, link, page, tool)
        self._has_indexable_page |= bool(sample.shown) and not sample.noindex
        traits = [self._patterns(link, each, page) for each in extras]
        if tool and not (extras and not is_new and self._is_reliable([tool[0]])):
            traits.append([tool[0]])
        if not (is_new or sample.leads_on):
            for patterns in traits:
                self._count_fruitless(patterns, link, WEIGHTS[min(signs, len(WEIGHTS) - 1)])
            return False
        if is_new and len(extras) == len(link.parameters):
            self._count_subjects(link)
        # News is put down to the traits that are on their first trial, or else to those that are still open.
        untried = [patterns for patterns in traits if not self._was_tried(patterns)]
        open_traits = [patterns for patterns in traits if not any(each.is_spent for each in self._known(patterns))]
        reopened = [
            self._count_fruitful(pattern) for patterns in untried or open_traits or traits for pattern in patterns
        ]
        return any(reopened)

    def _weigh(
        self, sample: Sample, link: Address, page: Address | None, tool: tuple[str, int] | None
    ) -> tuple[bool, int]:
        """Whether the page has content of its own, and the number of signs that it is a view."""
        extras = self._extras(link)
        noindex = sample.noindex and self._has_indexable_page
        derivation = max([tool[1] if tool else 0, *(each.derivation for each in extras)])
        canonical = address_of(sample.canonical_url or sample.url)
        hints = sample.nofollow + noindex + sample.is_form + (len(canonical.parameters) < len(link.parameters))
        # Folders of static sites nest too, so a path counts as a variation only beside a hint.
        is_variation = self._is_variation(link, page) or bool(hints and tool and page and added_segment(link, page))
        names_tool = bool(tool or any(each.is_tool for each in extras))
        # Beside a tool's word, these show that the page is about another. Neither discounts its text.
        is_about = (sample.has_known_path and not link.is_script) or bool(tool and tool[1] and tool[0].endswith("*"))
        signs = hints + names_tool + (is_variation or (names_tool and is_about))
        if sample.is_void:
            return False, signs
        if sample.shown and not signs:
            self._text.add(sample.shown)
            return True, 0
        novelty = self._text.novelty(sample.shown) if sample.shown else Novelty(text=True)
        if is_variation and sample.nofollow + noindex + derivation >= 2:
            return novelty.title_word, signs
        if any(each.is_identity for each in extras) and not is_variation and signs < 3:
            return novelty.anything, signs
        return novelty.text or novelty.title_word or (novelty.data and signs < 3), signs + (not novelty.anything)

    def _count_subjects(self, link: Address) -> None:
        here = places_of(link.host, link.path)[0]
        for each in link.parameters:
            subjects = self._tally(f"{here}?{each.name}=*").subjects
            if each.value not in subjects and not each.is_tool:
                subjects.append(each.value)

    def _count_fruitful(self, pattern: str) -> bool:
        tally = self._tally(pattern)
        had_skips, is_worth_storing = bool(tally.skipped), tally.weight or tally.fruitful < MOST_CREDIT
        tally.pages, tally.fruitful = tally.pages + 1, tally.fruitful + 1
        tally.weight = tally.value_weight = tally.skipped = 0
        tally.paths, tally.companions = [], None
        if is_worth_storing:
            self._store(pattern, tally)
        return had_skips

    def _count_fruitless(self, patterns: Sequence[str], link: Address, weight: float) -> None:
        is_untried = not any(self._known([pattern for pattern in patterns if not pattern.endswith("=*")]))
        names = {each.name for each in link.parameters}
        for pattern in patterns:
            tally = self._tally(pattern)
            tally.pages += 1
            tally.weight += weight
            tally.value_weight += weight * is_untried
            tally.paths = list(dict.fromkeys([*tally.paths, link.path[:200]]))[:FEWEST_PATHS]
            tally.companions = sorted(names if tally.companions is None else names.intersection(tally.companions))
            self._store(pattern, tally)

    def _tally(self, pattern: str) -> Tally:
        if pattern not in self._tallies:
            self._tallies[pattern] = Tally()
            self._room -= 1
        return self._tallies[pattern]

    def _store(self, pattern: str, tally: Tally) -> None:
        if self._room > 0 or tally.pages > 1:
            self._keep(pattern, astuple(tally))

    def verdict(self, url: str, parent_url: str | None) -> Cut | None:
        """For a suspect whose turn has come: why it need not be fetched, if that is so."""
        link, page = address_of(url), address_of(parent_url) if parent_url else None
        if (tool := tool_in_path(link, self._tools)) and (tally := self._tallies.get(tool[0])) and tally.is_spent:
            return Cut(tool[0], tally.pages, None)
        traits = {each.name: self._patterns(link, each, page) for each in self._extras(link)}
        if not all(map(self._was_tried, traits.values())):
            return None
        spent = {name: self._spent_pattern(patterns, link) for name, patterns in traits.items()}
        if not (pattern := max(filter(None, spent.values()), key=lambda each: self._tallies[each].pages, default=None)):
            return None
        idle = {name for name in traits if spent[name] or not next(self._known(traits[name])).is_productive}
        base = without_params(url, idle.__contains__)
        needs_base = "?" in base or not pattern.startswith(places_of(link.host, link.path)[0] + "?")
        subjects = address_of(base).parameters
        is_parents = bool(page and subjects and all(refers_to(each, page) for each in subjects)) and is_first_page(base)
        is_covered = is_parents or base in self._covered
        return Cut(pattern, self._tallies[pattern].pages, base if needs_base and not is_covered else None)

    def _was_tried(self, patterns: Sequence[str]) -> bool:
        if own := [pattern for pattern in patterns if not pattern.endswith("=*")]:
            tallies = self._known(patterns[len(own) :])
            return any(self._known(own)) or any(tally.value_weight >= PATIENCE_WITH_VALUES for tally in tallies)
        return any(self._known(patterns))

    def _spent_pattern(self, patterns: Sequence[str], link: Address) -> str | None:
        """The narrowest trait that is spent, unless a narrower one is productive."""
        names, here = {each.name for each in link.parameters}, places_of(link.host, link.path)[0] + "?"
        for pattern in patterns:
            if not (tally := self._tallies.get(pattern)):
                continue
            if tally.is_productive:
                return None
            is_shown = pattern.startswith(here) or len(tally.paths) >= FEWEST_PATHS
            if tally.is_spent and is_shown and names.issuperset(tally.companions or ()):
                return pattern
        return None

    def cover(self, base: str) -> None:
        """A view is fetched in the place of this page, which the crawl does not know."""
        self._covered[base] = True

    def skips(self, cut: Cut, *, may_resample: bool = True) -> bool:
        """Count a URL that the cut applies to. False for the few that are fetched to test the cut again."""
        tally = self._tallies[cut.pattern]
        tally.skipped += 1
        rounds, rest = divmod(tally.skipped, FIRST_RESAMPLE)
        is_resampled = not rest and rounds.bit_count() == 1
        if tally.skipped == 1 or is_resampled:
            self._store(cut.pattern, tally)
        return not (is_resampled and may_resample)
