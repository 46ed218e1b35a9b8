"""What comes of converting a document, and the limits on it."""

from dataclasses import dataclass

from syndscrapy.records import PageError

MAX_PAGES = 5000
MAX_CELLS = 1_000_000
#: Of all the members of an Office file together, and of the HTML made from any document.
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_HTML_CHARACTERS = 64 * 2**20
MAX_CPU_SECONDS = 30
MAX_MEMORY_BYTES = 2 * 2**30
MAX_TITLE = 200


@dataclass(frozen=True)
class Converted:
    """A document's content as HTML, with what it says about itself."""

    html: str = ""
    title: str | None = None
    description: str | None = None
    language: str | None = None
    #: As written, in order.
    references: tuple[str, ...] = ()
    #: A checksum for each page that is only a picture, since its words cannot be compared.
    scans: tuple[str, ...] = ()
    #: Why the document could not be read. All else is then empty.
    error: PageError | None = None


class UnreadableError(Exception):
    """A document cannot be read. `reason` ends the record's error code, as in `document_encrypted`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def converted(self) -> Converted:
        return Converted(error=PageError(f"document_{self.reason}", f"{self}, so it is compared by its bytes"))


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UnreadableError("too_large", f"the document has more than {limit:,} {what}")
