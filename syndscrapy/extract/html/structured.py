"""Microdata, RDFa and microformats. extruct parses the page again, and is slow, so they come only on request."""

from typing import Any

from syndscrapy.extract.html.charset import decode
from syndscrapy.extract.html.nesting import check_nesting

#: Our names for them, and extruct's.
_SYNTAXES = {"microdata": "microdata", "rdfa": "rdfa", "microformats": "microformat"}


def read_structured(body: bytes, url: str, encoding: str) -> dict[str, Any]:
    """A syntax that cannot be read is empty and named in `errors`. The others are kept."""
    import extruct

    source = decode(body, encoding).encode()
    check_nesting(source)
    found: dict[str, Any] = {name: [] for name in (*_SYNTAXES, "errors")}
    for name, theirs in _SYNTAXES.items() if source.strip() else ():
        try:
            # The byte order mark outranks whatever charset the markup declares.
            found[name] = extruct.extract(b"\xef\xbb\xbf" + source, url, "UTF-8", [theirs])[theirs]
        except Exception as error:
            found["errors"].append(f"{name}: {type(error).__name__}: {str(error)[:200]}")
    return found
