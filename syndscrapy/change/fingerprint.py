"""The semantic fingerprint: equal for two versions of a page that say the same."""

import json
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from syndscrapy.extract.document import Document
from syndscrapy.policy.urls import canonical

#: Stored with each page, as fingerprints made by different rules cannot be compared.
FINGERPRINT_VERSION = 1


def _hash(*parts: str) -> str:
    return sha256(unicodedata.normalize("NFC", "\0".join(parts)).encode(errors="surrogatepass")).hexdigest()


def _offers(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        if "offers" in value:
            yield value["offers"]
        value = [member for key, member in value.items() if key != "offers"]
    if isinstance(value, list):
        for member in value:
            yield from _offers(member)


def html_fingerprint(document: Document) -> str:
    """Of the title, the content in order, its link and image targets, and the JSON-LD offers."""
    content = document.content
    targets = map(canonical, document.resolve.each(content.targets))
    offers = json.dumps(list(_offers(document.json_ld)), sort_keys=True) if document.json_ld else "[]"
    return _hash(document.title or "", content.text, offers, *targets)


def json_fingerprint(body: bytes) -> str | None:
    """Of the value, whatever its layout and key order. None if the body is not JSON."""
    try:
        return _hash(json.dumps(json.loads(body), sort_keys=True, ensure_ascii=False))
    except (ValueError, RecursionError):
        return None
