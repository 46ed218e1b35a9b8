"""Which URLs belong to a crawl."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from urllib.parse import unquote

from syndscrapy.errors import OptionError
from syndscrapy.policy.domains import is_public_suffix
from syndscrapy.policy.urls import MAX_URL_LENGTH, host_of, split, without_params
from syndscrapy.records import Skip
from syndscrapy.sandbox.patterns import compile_pattern
from syndscrapy.settings.config import CrawlConfig

_WORD = re.compile(r"[^\W_]+")
_EXTENSION = re.compile(r"(?:/index)?\.[A-Za-z][A-Za-z0-9]{0,4}$")


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _folder(path: str) -> str:
    """`/docs`, `/docs/` and `/docs/intro.html` all give `/docs/`; `/docs/3.11` is a folder too."""
    if _EXTENSION.search(path):
        return path[: path.rfind("/") + 1]
    return path.removesuffix("/") + "/"


def forgotten_skip(pattern: str) -> Skip:
    return Skip("forgotten", f"it matches --forgotten {pattern}, which 'forget' has set")


def trimmer(names: Sequence[str]) -> Callable[[str], str]:
    """A function that takes the query parameters with these names out of a URL. `*` is a wildcard."""
    if not names:
        return str
    dropped = re.compile("|".join(translate(name.replace("[", "[[]")) for name in names), re.IGNORECASE)
    return lambda url: without_params(url, lambda name: dropped.match(unquote(name)))


class Scope:
    """The rule for which URLs belong to a crawl. `roots` are the seeds, and the places to which seeds redirected."""

    def __init__(self, config: CrawlConfig, roots: Iterable[str]) -> None:
        self._kind = config.scope
        self._include = [compile_pattern(pattern) for pattern in config.include]
        self._exclude = [compile_pattern(pattern) for pattern in config.exclude]
        self._forgotten = [compile_pattern(pattern) for pattern in config.forgotten]
        #: Takes the parameters of `drop_params` out of a URL.
        self.trimmed = trimmer(config.drop_params)
        self._automatic = "auto" in config.keywords
        self._keywords = _words(" ".join(word for word in config.keywords if word != "auto"))
        self._folders: defaultdict[str, set[str]] = defaultdict(set)
        self._domains: set[str] = set()
        for root in roots:
            self.widen(root)
        if self._kind == "regex" and not self._include:
            raise OptionError("scope", "'regex' needs at least one --include")
        if config.keywords and not self._keywords:
            raise OptionError("keywords", "no word was given, or found in a seed's path; name the words to follow")

    def widen(self, root: str) -> bool:
        """Add a root, and say whether that brought anything new into scope."""
        path, folders = split(root)[2], self._folders[_site(root)]
        before = len(folders), len(self._keywords)
        folders.add(_folder(path) if self._kind == "prefix" else "/")
        if self._automatic:
            self._keywords |= {word for word in _words(unquote(_EXTENSION.sub("", path))) if not word.isdigit()}
        if self._kind == "subdomains":  # www.gov.uk must not bring in all of gov.uk
            self._domains.add(host_of(root) if is_public_suffix(_site(root)) else _site(root))
        return before != (len(folders), len(self._keywords))

    def refusal(self, url: str) -> Skip | None:
        if len(url) > MAX_URL_LENGTH:
            return Skip("url_too_long", f"it is longer than {MAX_URL_LENGTH:,} characters")
        if not self._covers(url):
            return Skip("out_of_scope", f"it is outside --scope {self._kind}")
        for pattern in self._exclude:
            if pattern.search(url):
                return Skip("excluded", f"it matches --exclude {pattern.pattern}")
        for pattern in self._forgotten:
            if pattern.search(url):
                return forgotten_skip(pattern.pattern)
        if self._include and not any(pattern.search(url) for pattern in self._include):
            return Skip("excluded", "it matches no --include")
        if self._keywords and self._keywords.isdisjoint(_words(unquote(split(url)[2]))):
            return Skip("excluded", "its path has none of the --keywords")
        return None

    def _covers(self, url: str) -> bool:
        if self._kind in ("all", "regex"):
            return True
        if self._kind == "prefix":
            path = split(url)[2] + "/"
            return any(path.startswith(folder) for folder in self._folders.get(_site(url), ()))
        if _site(url) in self._folders:
            return True
        labels = host_of(url).split(".")
        return any(".".join(labels[start:]) in self._domains for start in range(1, len(labels)))
