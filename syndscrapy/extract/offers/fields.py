"""The `offers` option: an offer as the fields `price`, `currency` and `in_stock`."""

from typing import Any

from syndscrapy.extract.fields.matching import Matcher
from syndscrapy.extract.fields.reader import Fields, note
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.offers.reader import Reading, read_item_offer, read_offer
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of

_UNKNOWN = {
    "price": "the page states and shows no price of its own",
    "currency": "the page does not say which currency it means",
    "in_stock": "the page does not clearly say whether it is in stock",
}


def _add(row: dict[str, Any], notes: list[dict[str, Any]], reading: Reading, entry: int | None = None) -> None:
    """A field of the user's own keeps its name."""
    for name, value in reading.offer._asdict().items():
        if name not in row:
            row[name] = value
            if name == "price" and reading.doubt:
                notes.append(note(name, "ambiguous", reading.doubt, entry))
            elif value is None:
                notes.append(note(name, "unknown", _UNKNOWN[name], entry))


def with_offers(fields: Fields | None, document: Document, url: str, config: CrawlConfig) -> Fields:
    """With `each`, every item gets the offer that it shows."""
    values, notes = fields or Fields({}, [])
    if isinstance(values, dict):
        _add(values, notes, read_offer(document, url))
    elif values and (each := schema_of(config.fields, config.each).each):
        for entry, (row, container) in enumerate(zip(values, Matcher(document).containers(each), strict=False)):
            _add(row, notes, read_item_offer(document, container, url), entry)
    return Fields(values, notes)
