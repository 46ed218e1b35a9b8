"""A recheck's fields: finding lost ones again, and telling which have changed."""

from contextlib import suppress
from dataclasses import replace

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.core.attempt import Attempt
from syndscrapy.errors import TooCostlyError
from syndscrapy.extract.fields.costs import check_costs
from syndscrapy.extract.fields.reader import Fields, field_changes, read_fields
from syndscrapy.extract.fields.relocation import relocate_fields
from syndscrapy.extract.fields.wanted import read_file_fields
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import parse_html
from syndscrapy.extract.offers.fields import with_offers
from syndscrapy.monitoring.verdicts import Verdict
from syndscrapy.records import Page
from syndscrapy.settings.conditions import parse_condition
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Capture


def _relocated(config: CrawlConfig, old: Capture, new: Capture) -> Page:
    """Relocation reads the user's own fields again, so an offer's are put back beside them."""
    page = relocate_fields(config, old, new)
    if page is new.page or not config.offers:
        return page
    if not (document := parse_html(new.body, page.content_type, page.final_url, new.encoding)):
        return page
    values, notes = with_offers(Fields(page.fields, page.field_notes), document, page.final_url, config)
    return replace(page, fields=values, field_notes=notes)


def _by_todays_schema(config: CrawlConfig, old: Capture) -> object:
    """So that editing a selector is no change of the page. None if that cannot be known."""
    if not (document := parse_html(old.body, old.page.content_type, old.page.final_url, old.encoding)):
        if old.body is not None:
            with suppress(TooCostlyError):
                file = File(old.body, old.page.content_type, old.page.final_url, old.encoding)
                return fields.values if (fields := read_file_fields(file, config)) else None
        return None
    try:
        check_costs(document, config)
    except TooCostlyError:
        return None
    fields = read_fields(document, schema_of(config.fields, config.each)) if config.fields else None
    if config.offers:
        fields = with_offers(fields, document, old.page.final_url, config)
    return _relocated(config, old, replace(old, page=replace(old.page, fields=fields and fields.values))).fields


def with_fields(
    config: CrawlConfig, attempt: Attempt, old: Capture, page: Page, verdict: Verdict, *, is_outdated: bool = False
) -> tuple[Page, Verdict]:
    """A field's new value is a change wherever it stands. With a watch selector, only if a condition tests it."""
    assert attempt.response
    new = Capture(page, body=attempt.response.body, encoding=getattr(attempt.response, "encoding", None))
    page = _relocated(config, old, new)
    if verdict.change == "unchanged":
        return page, verdict
    # The checksum is of the last record, which for a page that is back is not `old`.
    is_stale = is_outdated or (verdict.change == "new" and old.body is not None)
    # An earlier release may have read other values from the same page.
    is_stale |= old.fingerprint_version != FINGERPRINT_VERSION and old.body is not None
    before = _by_todays_schema(config, old) if is_stale and old.page.outcome == "ok" else old.page.fields
    if before is None or not (changes := field_changes(before, page.fields)):
        return page, verdict
    broken = {note["field"] for note in page.field_notes if note["code"] == "broken"}
    tested = {parse_condition(text).subject for text in config.when}
    is_news = any(name not in broken and (name in tested or not config.watch_selector) for name in changes)
    kind = "semantic_changed" if is_news and verdict.change == "representation_changed" else verdict.change
    return page, replace(verdict, change=kind, facts=verdict.facts | {"fields": changes})
