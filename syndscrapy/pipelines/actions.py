"""Skipping the links of a page that act, and with `obey_nofollow` those that ask not to be followed."""

from typing import Any

from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.extract.html.hints import Hints
from syndscrapy.frontier.base import NOFOLLOW, Entry
from syndscrapy.hosts.actions import action_skip
from syndscrapy.hosts.state import Hosts
from syndscrapy.records import Page, Skip

_NOFOLLOW = Skip(NOFOLLOW, "its links are marked nofollow, and --obey-nofollow is on")


class ActionPipeline(Component):
    """The pipeline that marks such links as skipped, before they are stored."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and (attempt := current_attempt()) and attempt.analysis:
            hints, config = attempt.analysis.hints, self.services.config
            if (hints.actions and not config.follow_actions) or config.obey_nofollow:
                attempt.found[:] = [self._judged(each, hints) if each.is_link else each for each in attempt.found]
        return item

    def _judged(self, entry: Entry, hints: Hints) -> Entry:
        """A doubted skip lasts only until a plain link names the URL."""
        config, url = self.services.config, entry.written or entry.url
        if (reason := hints.actions.get(url)) and not config.follow_actions:
            if url not in hints.scripted:
                Hosts.of(self.services).actions.learn(entry.url, reason)
            return entry._replace(skip=action_skip(reason), doubted=url in hints.scripted)
        if config.obey_nofollow and (hints.follows_none or url in hints.nofollow):
            return entry._replace(skip=_NOFOLLOW, doubted=True)
        return entry
