"""What a check means for alerts: whether its change meets the conditions, and whether a selector was lost.

Both are settled when the page is checked, and stored with the change, so that all receivers and `explain` agree.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.template import Template
from syndscrapy.core.attempt import Attempt, Check
from syndscrapy.core.services import Services
from syndscrapy.extract.fields.reader import columns
from syndscrapy.monitoring.conditions import Row, TextEdit, decide, text_edits
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.records import NOTABLE, Change, Decision, Page
from syndscrapy.settings.conditions import parse_condition
from syndscrapy.store.alert_notes import LOSSES, WATCH_SELECTOR, Loss
from syndscrapy.store.notes import NoteKind

#: How many versions back the last one in which the watch selector matched is looked for.
VERSIONS_BACK = 50


class Baseline(NamedTuple):
    """The values from which a page's drops and rises are measured."""

    rows: dict[str, Row]
    #: The page's count of changes when they were noted. Changes since then had no conditions, and so were alerts.
    changes: int


#: By URL.
BASELINES = NoteKind[Baseline]("baseline", lambda stored: Baseline(*stored))


def _old_fields(page: Page, change: Change) -> Any:
    if change.change == "new" and not (change.note or change.fields):
        return None
    before = columns(page.fields) | {name: values["old"] for name, values in change.fields.items()}
    if not isinstance(page.fields, list):
        return before
    filled = {name: values for name, values in before.items() if values}
    return [dict(zip(filled, row, strict=True)) for row in zip(*filled.values(), strict=False)]


def _text(meaning: Meaning | None) -> str:
    return "\n".join(block.text for block in meaning.blocks) if meaning else ""


def _is_about_selector(warning: str | None) -> bool:
    return "watch selector" in (warning or "")


class AlertRules:
    """Applies a crawl's rules on alerts to each check."""

    def __init__(self, services: Services, meanings: Meanings) -> None:
        self._services = services
        self._meanings = meanings

    async def apply(self, attempt: Attempt, page: Page, check: Check) -> Check:
        if check.no_record or not (attempt.lease.resource or check.observation.change):
            return check
        config, change = self._services.config, check.observation.change
        earlier: dict[str, Loss] = {}
        if page.outcome == "ok" and (config.watch_selector or config.fields or config.offers):
            earlier = await LOSSES.get(self._services.open_crawl.store, page.url) or {}
            losses = self._losses(attempt, page, change, earlier)
            if losses != earlier:
                attempt.notes.append(LOSSES.note(page.url, losses))
            if change and (losses or earlier):
                change = await self._with_losses(attempt, page, change, earlier, losses)
        if not change:
            return check
        currency = page.fields.get("currency") if config.offers and isinstance(page.fields, dict) else None
        title = page.title if page.outcome == "ok" else None
        if change.change == "gone" and (last := await self._services.open_crawl.store.version(attempt.lease.key)):
            title = last.page.title
        change = replace(change, title=title and title[:300], currency=currency if isinstance(currency, str) else None)
        price = page.fields.get("price") if isinstance(page.fields, dict) else None
        if isinstance(price, int | float):
            change = replace(change, price=price)
        if config.when and change.change in NOTABLE:
            decision = await self._decide(attempt, page, change, earlier, check.observation.resource.changes)
            change = replace(change, conditions=decision)
        return check._replace(observation=replace(check.observation, change=change))

    def _losses(self, attempt: Attempt, page: Page, change: Change | None, earlier: dict[str, Loss]) -> dict[str, Loss]:
        """A page of a site that never had what is selected has lost nothing. A seed should have it."""
        losses, changed = {}, change.fields if change else {}
        warning = attempt.analysis.warning if attempt.analysis else None
        is_lone = self._services.config.seeds_only
        if _is_about_selector(warning) and (
            is_lone or WATCH_SELECTOR in earlier or (change and change.note == warning)
        ):
            losses[WATCH_SELECTOR] = Loss(
                f"the watch selector {self._services.config.watch_selector[0]!r} matches nothing"
            )
        for note in page.field_notes:
            name = note["field"]
            value = earlier[name].value if name in earlier else changed.get(name, {}).get("old")
            is_priceless = name == "price" and note["code"] in ("unknown", "ambiguous") and note["entry"] is None
            if note["code"] == "broken":
                losses[name] = Loss(f"the selector of the field {name} is lost: {note['message']}", value)
            elif is_priceless and value is not None and page.fields.get("in_stock") is not False:
                losses[name] = Loss(f"no price can be read: {note['message']}", value)
        return losses

    async def _with_losses(
        self, attempt: Attempt, page: Page, change: Change, earlier: dict[str, Loss], losses: dict[str, Loss]
    ) -> Change:
        """Marks a change that is only a loss, or only its end. What comes back changed is set against its last."""
        news = {}
        for name, values in change.fields.items():
            old = earlier[name].value if name in earlier else values["old"]
            if name not in losses and None not in (old, values["new"]) and old != values["new"]:
                news[name] = values | {"old": old}
        change = replace(change, fields=change.fields | news)
        if WATCH_SELECTOR in earlier and WATCH_SELECTOR not in losses and attempt.response:
            now = self._meanings.of(page, attempt.response)
            if (last := await self._last_match(attempt)) and (diff := compare(last, now, Template()).diff):
                return replace(change, diff=diff) if change.change in NOTABLE else change
        is_only_loss = WATCH_SELECTOR in losses or losses.keys() != earlier.keys()
        return replace(change, selector_lost=is_only_loss and not news)

    async def _last_match(self, attempt: Attempt) -> Meaning | None:
        for back in range(VERSIONS_BACK):
            version = await self._services.open_crawl.store.version(attempt.lease.key, back)
            if not (meaning := version and self._meanings.stored(version)):
                break
            if not _is_about_selector(meaning.warning):
                return meaning
        return None

    async def _edits(self, attempt: Attempt, page: Page, change: Change) -> list[TextEdit]:
        """All of a new page's text was added, and all of a gone page's was removed."""
        if change.change == "gone":
            last = await self._services.open_crawl.store.version(attempt.lease.key)
            return [TextEdit(_text(self._meanings.stored(last) if last else None), "")]
        if change.change == "new" and not change.note and attempt.response:
            return [TextEdit("", _text(self._meanings.of(page, attempt.response)))]
        return list(text_edits(change.diff))

    async def _decide(
        self, attempt: Attempt, page: Page, change: Change, earlier: dict[str, Loss], changes: int
    ) -> Decision:
        conditions = [parse_condition(text) for text in self._services.config.when]
        stored = await BASELINES.get(self._services.open_crawl.store, page.url)
        baseline = stored.rows if stored and stored.changes >= changes - 1 else None
        old = _old_fields(page, change)
        if isinstance(old, dict):
            old |= {name: loss.value for name, loss in earlier.items()}
        edits = await self._edits(attempt, page, change) if any(each.is_on_text for each in conditions) else []
        if change.selector_lost:
            decision, rows = Decision(False, "it comes only of a lost selector"), None
        else:
            decision, rows = decide(conditions, edits, old, page.fields, baseline)
        if (rows := rows or baseline) and any(rows.values()):
            attempt.notes.append(BASELINES.note(page.url, Baseline(rows, changes)))
        return decision
