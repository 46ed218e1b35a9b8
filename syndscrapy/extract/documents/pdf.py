"""A PDF's lines, links and properties, from PDFium."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from hashlib import sha256

import pypdfium2 as pdfium
from pypdfium2 import raw

from syndscrapy.extract.documents.converted import MAX_PAGES, Converted, UnreadableError, check_limit
from syndscrapy.extract.documents.pdf_layout import HYPHEN, Line, pages_html

#: A page with fewer characters may be a scan with a stamp or a number on it.
_FEW_CHARACTERS = 100
_LINE = re.compile(f"[^\r\n{HYPHEN}\x02]+[{HYPHEN}\x02]?")
_MONOSPACE = re.compile(rb"mono|courier|consol|typewriter|cmtt|sftt|nimbusmon", re.IGNORECASE)
_BOLD = re.compile(rb"bold|black|heavy|cmbx|sfbx|-medi", re.IGNORECASE)
_SPELLING = dict.fromkeys(range(32), "") | str.maketrans(
    {"\t": " ", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": HYPHEN}
)


@lru_cache(maxsize=256)
def _style(*fonts: bytes) -> tuple[bool, bool]:
    """Whether they are all monospaced, and whether all bold."""
    return all(map(_MONOSPACE.search, fonts)), all(map(_BOLD.search, fonts))


class _PageReader:
    """Asks only about the first and last character of each line: a call for every character would be slow."""

    def __init__(self, page: pdfium.PdfPage, text_page: pdfium.PdfTextPage) -> None:
        self._page, self._text_page, self._text = page, text_page, text_page.raw
        self._name = ctypes.create_string_buffer(128)
        self._matrix = raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def _character(self, place: int) -> tuple[float, float, float, bytes]:
        """Where it stands, its size and its font."""
        index = raw.FPDFText_GetCharIndexFromTextIndex(self._text, place)
        raw.FPDFText_GetCharOrigin(self._text, index, self._x, self._y)
        raw.FPDFText_GetMatrix(self._text, index, self._matrix)
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._text, index, self._name, len(self._name), None)
        size = abs(raw.FPDFText_GetFontSize(self._text, index)) * math.hypot(self._matrix.c, self._matrix.d)
        return self._x.value, self._y.value, size, self._name.value

    def lines(self) -> Iterator[Line]:
        text = self._text_page.get_text_range(errors="replace")
        surplus = 0  # PDFium counts in UTF-16, where some characters take two places
        for found in _LINE.finditer(text):
            written = found[0]
            start = found.start() + surplus + len(written) - len(written.lstrip())
            surplus += 0 if written.isascii() else len(written.encode("utf-16-le")) // 2 - len(written)
            end = found.end() + surplus - (len(written) - len(written.rstrip())) - 1
            plain = written if written.isascii() and written.isprintable() else written.translate(_SPELLING)
            if words := plain.strip():
                (left, y, size, font), (right, _, last_size, last_font) = map(self._character, (start, end))
                is_code, is_bold = _style(font, last_font)
                yield Line(words, left, right, y, round(max(size, last_size), 1), is_code, is_bold, [])

    def links(self, document: pdfium.PdfDocument) -> Iterator[tuple[str, str, float, float]]:
        """Each link's target and words, and the heights between which it lies."""
        place, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
        while raw.FPDFLink_Enumerate(self._page, place, link):
            action = raw.FPDFLink_GetAction(link)
            if action and (length := raw.FPDFAction_GetURIPath(document, action, None, 0)) > 1:
                raw.FPDFAction_GetURIPath(document, action, target := ctypes.create_string_buffer(length), length)
                raw.FPDFLink_GetAnnotRect(link, box)
                bottom, top = sorted((box.bottom, box.top))
                inset = (top - bottom) / 3  # the box may graze the lines above and below
                words = self._text_page.get_text_bounded(box.left, bottom + inset, box.right, top - inset)
                yield target.value.decode(errors="replace"), words.strip(), bottom, top

    def picture_checksum(self) -> str | None:
        digest, images = sha256(), list(self._page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        for image in images:
            digest.update(image.get_data())
        return digest.hexdigest()[:12] if images else None


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "the PDF needs a password") from None
        raise UnreadableError("broken", "the PDF is damaged, or is no PDF") from None


def _language(document: pdfium.PdfDocument) -> str:
    buffer = (ctypes.c_ushort * 64)()
    raw.FPDFCatalog_GetLanguage(document, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def convert_pdf(body: bytes) -> Converted:
    pages, references, scans = [], [], []
    with closing(_open(body)) as document:
        check_limit(len(document), MAX_PAGES, "pages")
        for number in range(len(document)):
            with closing(document[number]) as page:
                reader = _PageReader(page, page.get_textpage())
                pages.append(lines := list(reader.lines()))
                for target, words, bottom, top in reader.links(document):
                    references.append(target)
                    if line := next((line for line in lines if bottom <= line.y <= top and words in line.text), None):
                        line.links.append((words, target))
                if sum(len(line.text) for line in lines) < _FEW_CHARACTERS and (checksum := reader.picture_checksum()):
                    scans.append(checksum)
        if not any(pages):
            raise UnreadableError("scanned", "the PDF has only pictures and no text, as a scan has")
        title, subject = map(document.get_metadata_value, ("Title", "Subject"))
        return Converted(pages_html(pages), title, subject, _language(document), tuple(references), tuple(scans))
