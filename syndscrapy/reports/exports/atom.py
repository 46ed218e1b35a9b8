"""The change log as an Atom feed."""

import re
from collections import deque
from collections.abc import AsyncIterator
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from syndscrapy.records import Change
from syndscrapy.reports.monitoring import remarks_on
from syndscrapy.store.base import Manifest

ENTRIES = 200

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WORDS = {"semantic_changed": "Changed", "representation_changed": "Restyled"}


def _add(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(parent, tag, attributes).text = _NOT_XML.sub("\ufffd", text)


async def atom_feed(manifest: Manifest, changes: AsyncIterator[Change]) -> bytes:
    """The latest `ENTRIES`, newest first."""
    latest = deque[Change](maxlen=ENTRIES)
    async for change in changes:
        latest.append(change)
    identity = uuid5(NAMESPACE_URL, f"syndscrapy:{manifest.crawl_id}:{manifest.created_at}")
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", identity.urn)
    _add(feed, "title", f"Changes in {manifest.crawl_id}")
    _add(feed, "updated", latest[-1].observed_at if latest else manifest.created_at)
    _add(SubElement(feed, "author"), "name", "syndscrapy")
    for change in reversed(latest):
        entry = SubElement(feed, "entry")
        _add(entry, "id", uuid5(identity, str(change.cursor)).urn)
        _add(entry, "title", f"{_WORDS.get(change.change, change.change.title())}: {change.url}")
        SubElement(entry, "link", href=change.url)
        _add(entry, "updated", change.observed_at)
        _add(
            entry, "content", "\n".join(filter(None, (*remarks_on(change), change.diff))) or change.change, type="text"
        )
    return bytes(tostring(feed, "utf-8", xml_declaration=True)) + b"\n"
