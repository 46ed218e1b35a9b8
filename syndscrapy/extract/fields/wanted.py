"""What the user wants of a page, and which of it is not there."""

from syndscrapy.extract.fields.costs import check_costs
from syndscrapy.extract.fields.reader import Fields, read_fields, unmatched_fields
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
