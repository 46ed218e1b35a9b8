"""What the export formats have in common."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

Format = Literal["jsonl", "json", "csv", "markdown", "warc", "sitemap", "chunks", "llms", "llms-full"]

#: The formats that are made from stored bodies.
FROM_BODIES: tuple[Format, ...] = ("markdown", "warc", "chunks", "llms-full")
#: The formats that can mark a page as gone.
WITH_MARKERS: tuple[Format, ...] = ("jsonl", "json", "chunks")

#: The most characters of a chunk: by default, and the bounds of that option.
CHUNK_SIZE, MIN_CHUNK_SIZE, MAX_CHUNK_SIZE = 2000, 100, 1_000_000

#: The file that lists a Markdown folder, and the line by which a later export knows that it may replace it.
FOLDER_INDEX = "llms.txt"
FOLDER_SIGNATURE = "> The main content of each page, as exported by syndscrapy."

MEDIA_TYPES: dict[Format, str] = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "markdown": "text/markdown; charset=utf-8",
    "warc": "application/warc",
    "sitemap": "application/xml",
    "chunks": "application/x-ndjson",
    "llms": "text/markdown; charset=utf-8",
    "llms-full": "text/markdown; charset=utf-8",
}


@dataclass
class ExportCounts:
    """The counts of what an export has written so far."""

    count: int = 0
    #: How often each thing happened that the user should hear of.
    remarks: Counter[str] = field(default_factory=Counter)
