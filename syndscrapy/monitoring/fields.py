"""A recheck's fields: finding lost ones again, and telling which have changed."""

from dataclasses import replace

from syndscrapy.extract.document import Document
from syndscrapy.extract.fields import field_changes, read_fields
from syndscrapy.extract.relocation import relocate_fields
from syndscrapy.monitoring.verdicts import Verdict
from syndscrapy.records import Page
from syndscrapy.scheduling.ticket import Ticket
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Capture


def _old_values(config: CrawlConfig, old: Capture) -> object:
    """By today's schema, so that editing a selector is no change of the page."""
    if old.body is None or not old.encoding or old.page.fields is None or old.page.field_notes:
        return old.page.fields
    document = Document(old.body, old.page.final_url, old.encoding, xhtml=old.page.content_type != "text/html")
    return read_fields(document, schema_of(config.fields, config.each)).values


def with_fields(
    config: CrawlConfig, ticket: Ticket, old: Capture, page: Page, verdict: Verdict
) -> tuple[Page, Verdict]:
    """A new value of a wanted field is a change wherever it stands, unless a watch selector decides."""
    assert ticket.response
    new = Capture(page, body=ticket.response.body, encoding=getattr(ticket.response, "encoding", None))
    page = relocate_fields(config, old, new)
    if old.page.fields is None or page.fields is None or not field_changes(old.page.fields, page.fields):
        return page, verdict
    changes = field_changes(_old_values(config, old), page.fields)
    broken = {note["field"] for note in page.field_notes if note["code"] == "broken"}
    is_news = any(name not in broken for name in changes) and not config.watch_selector
    kind = "semantic_changed" if is_news else verdict.change
    return page, replace(verdict, change=kind, facts=verdict.facts | {"fields": changes})
