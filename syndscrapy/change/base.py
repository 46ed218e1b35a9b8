"""What every kind of meaning has: a fingerprint, blocks, and the user's rules for what counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from syndscrapy.change.blocks import Block
from syndscrapy.change.fingerprint import hash_of
from syndscrapy.change.noise import steady
from syndscrapy.lazy import cached_property
from syndscrapy.sandbox.patterns import compile_pattern
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.selectors import JsonSelector, json_selector


def _split(selectors: Iterable[str]) -> tuple[str, tuple[JsonSelector, ...]]:
    """The CSS among them as one selector, and the JSONPaths."""
    paths = {text: json_selector(text) for text in selectors}
    return ", ".join(text for text, path in paths.items() if not path), tuple(filter(None, paths.values()))


@dataclass(frozen=True)
class Rules:
    """The user's overrides of what counts as a change."""

    watch_selector: str = ""
    ignore_selector: str = ""
    ignore_text: tuple[re.Pattern[str], ...] = ()
    #: The selectors that are JSONPaths. The two above are CSS.
    watch_paths: tuple[JsonSelector, ...] = ()
    ignore_paths: tuple[JsonSelector, ...] = ()
    ignore_order: bool = False

    @classmethod
    def of(cls, config: CrawlConfig) -> Self:
        patterns = tuple(map(compile_pattern, config.ignore_text))
        watched, watch_paths = _split(config.watch_selector) if config.watch_selector else ("", ())
        ignored, ignore_paths = _split(config.ignore_selector) if config.ignore_selector else ("", ())
        return cls(watched, ignored, patterns, watch_paths, ignore_paths, config.ignore_order)

    @property
    def selectors(self) -> list[str]:
        """All of them, as written."""
        paths = map(str, self.watch_paths + self.ignore_paths)
        return list(filter(None, [self.watch_selector, self.ignore_selector, *paths]))

    @property
    def no_match_warning(self) -> str:
        watched = ", ".join(filter(None, [self.watch_selector, *map(str, self.watch_paths)]))
        return f"the watch selector {watched!r} matches nothing, so the whole content counts"

    def applied(self, blocks: Iterable[Block]) -> list[Block]:
        """The blocks, with `ignore_text` taken out of their keys."""
        if not self.ignore_text:
            return list(blocks)
        kept = []
        for block in blocks:
            rest = block.text
            for pattern in self.ignore_text:
                rest = pattern.sub("", rest)
            if rest == block.text:
                kept.append(block)
            elif rest.strip():
                kept.append(block._replace(key=" ".join(rest.split()) if block.key == block.text else steady(rest)))
        return kept


class Meaning:
    """What one version of a page or file says. Equal fingerprints mean no change; of others, `compare` decides."""

    fingerprint: str
    #: Something that the user should be told, such as that the watch selector matches nothing.
    warning: str | None = None

    #: Of its body, in bytes.
    size = 0
    #: With `ignore_order`, the same version with its items as they stand.
    as_ordered: "Meaning | None" = None

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    @cached_property
    def blocks(self) -> list[Block]:
        return self._rules.applied(self._read())

    @cached_property
    def boilerplate(self) -> list[Block]:
        """The blocks that were left out as navigation and the like."""
        return self._rules.applied(self._read_boilerplate())

    @property
    def by_bytes(self) -> bool:
        """The fingerprint decides, even where the blocks show no difference."""
        return False

    def blocks_beside(self, new: "Meaning") -> list[Block]:
        """Its blocks, as the old side of a comparison with `new`."""
        return self.blocks

    def _read(self) -> Iterable[Block]:
        raise NotImplementedError

    def _read_boilerplate(self) -> Iterable[Block]:
        return ()

    def _hash_blocks(self) -> str:
        return hash_of(block.key for block in self.blocks)
