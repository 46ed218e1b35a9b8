"""What the user wants of a page, and which of it is not there."""

from syndscrapy.extract.fields.costs import check_costs, check_file_selectors
from syndscrapy.extract.fields.reader import Fields, read_fields, unmatched_fields
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import Document
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of


def read_wanted(document: Document, config: CrawlConfig) -> tuple[Fields | None, list[str]]:
    check_costs(document, config)
    fields, missing = None, []
    if config.wait_for and not document.tree.css_first(config.wait_for):
        missing.append(f"--wait-for {config.wait_for}")
    if config.fields:
        schema = schema_of(config.fields, config.each)
        fields = read_fields(document, schema)
        rows = fields.values if schema.each else [fields.values]
        if not rows or any(None in row.values() for row in rows):
            unmatched = unmatched_fields(document, schema)
            missing += ["--each" if spec is schema.each else f"the field {spec.name}" for spec in unmatched]
    return fields, missing


def read_file_fields(file: File, config: CrawlConfig) -> Fields | None:
    """None for a file that the fields are not meant for, as when a crawl for products meets the shop's feed."""
    if not config.fields or not (file.xml or file.format == "json"):
        return None
    schema = schema_of(config.fields, config.each)
    if file.format == "json" and not any(spec.selector.startswith("$") for spec in schema.fields):
        return None
    check_file_selectors(file, (), schema)
    fields = read_fields(file, schema)
    rows = fields.values if schema.each else [fields.values]
    is_found = any(value is not None for row in rows for value in row.values())
    return fields if is_found or not file.xml or any(note["code"] == "unconvertible" for note in fields.notes) else None
