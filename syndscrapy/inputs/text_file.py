"""The text of a file that a user saved."""

import re

from charset_normalizer import CharsetMatch, from_bytes

from syndscrapy.errors import UsageError

#: What editors and spreadsheets leave around a value.
PADDING = " \t\x1a\xa0\u200b\ufeff"

#: Unicode, and Windows' commonest code pages. A list of URLs has too few letters to tell more of them apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "cp949", "gb18030"]


def _rank(reading: CharsetMatch) -> tuple[bool, float, bool]:
    names = reading.could_be_from_charset
    return "utf_8" not in names, reading.chaos, "cp1252" not in names


def file_text(data: bytes) -> str:
    """The file's content, with each line ending as a line feed."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF", b"{\\rtf")):
        raise UsageError("it is a spreadsheet, document or archive; save it as CSV or plain text")
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    if not readings or "\0" in (text := str(min(readings, key=_rank))):
        raise UsageError("it is not a text file, or it mixes encodings; save it again as UTF-8")
    return re.sub("\r\n?|[\x85\u2028\u2029]", "\n", text)


def pasted_text(data: bytes) -> str:
    """The file's text, with Markdown fences and `//` comment lines blanked, so that line numbers still hold."""
    return re.sub(r"(?m)^[ \t]*(?:```|// ).*", "", file_text(data))
