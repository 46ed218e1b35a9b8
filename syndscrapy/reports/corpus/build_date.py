"""The date on which a site was built, which its template shows on every page and a few pages repeat in their text."""

import re

_DATE = r"[A-Z][a-z]{2,8}\.? \d{1,2}, \d{4}|\d{1,2} [A-Z][a-z]{2,8} \d{4}|\d{4}-\d\d-\d\d"
_STAMP = re.compile(rf"(?:[Uu]pdated|[Mm]odified|[Gg]enerated|[Bb]uilt)(?: on| at)?:? ({_DATE})".encode())
#: A footer lies within this many bytes of a page's end.
_FOOTER_BYTES = 20_000


def without_build_date(text: str, source: bytes) -> str:
    """`text` is the main content of `source`. A date counts only if the page also shows it outside that."""
    for date in _STAMP.findall(source[-_FOOTER_BYTES:])[-1:]:
        if source.count(date) > text.count(date.decode()):
            return text.replace(date.decode(), "")
    return text
