"""A recheck's fields: finding lost ones again, and telling which have changed."""

from contextlib import suppress
from dataclasses import replace

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.core.attempt import Attempt
from syndscrapy.errors import TooCostlyError
from syndscrapy.extract.fields.costs import check_costs
from syndscrapy.extract.fields.reader import field_changes, read_fields
from syndscrapy.extract.fields.relocation import relocate_fields
from syndscrapy.extract.fields.wanted import read_file_fields
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import parse_html
from syndscrapy.monitoring.verdicts import Verdict
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Capture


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
    values = read_fields(document, schema_of(config.fields, config.each)).values
    return relocate_fields(config, old, replace(old, page=replace(old.page, fields=values))).fields


def with_fields(
    config: CrawlConfig, attempt: Attempt, old: Capture, page: Page, verdict: Verdict, *, is_outdated: bool = False
) -> tuple[Page, Verdict]:
    """A new value of a wanted field is a change wherever it stands, unless a watch selector decides."""
    assert attempt.response
    new = Capture(page, body=attempt.response.body, encoding=getattr(attempt.response, "encoding", None))
    page = relocate_fields(config, old, new)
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
    is_news = any(name not in broken for name in changes) and not config.watch_selector
    kind = "semantic_changed" if is_news and verdict.change == "representation_changed" else verdict.change
    return page, replace(verdict, change=kind, facts=verdict.facts | {"fields": changes})
