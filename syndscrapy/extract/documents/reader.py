"""Converting a document in a process of its own, and remembering the last few results."""

import re
import threading
from dataclasses import replace
from functools import partial
from hashlib import sha256

from cachetools import LRUCache

from syndscrapy.extract.documents.converted import (
    MAX_CPU_SECONDS,
    MAX_HTML_CHARACTERS,
    MAX_MEMORY_BYTES,
    MAX_TITLE,
    Converted,
    UnreadableError,
    check_limit,
)
from syndscrapy.policy.formats import Format
from syndscrapy.sandbox.isolation import CrashedError, IsolatedProcess, OverranError

#: What programs put in a file's properties when its author gave no title.
_NO_TITLE = re.compile(
    r"Microsoft (?:Word|Excel|PowerPoint) - .*|.*\.(?:docx?|xlsx?|pptx?|od[tsp]|pdf|rtf|tex|dvi|indd|qxd|cdr|txt)"
    r"|\(?(?:untitled|unknown|anonymous|document|sheet|book|slide|PowerPoint Presentation)[ -]?\d*\)?",
    re.IGNORECASE,
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_process = IsolatedProcess(MAX_MEMORY_BYTES)
#: A crawl asks for a document's links, then for its meaning, then for its text.
_recent: LRUCache[bytes, Converted] = LRUCache(MAX_HTML_CHARACTERS + 2**20, lambda made: len(made.html) + 2**18)
_recent_lock = threading.Lock()


def _one_line(text: str | None) -> str | None:
    return " ".join(_UNSTORABLE.sub("", text or "").split()) or None


def _title(converted: Converted) -> str | None:
    """The one in the file's properties, else its first heading if that comes early, else its first line."""
    from selectolax.lexbor import LexborHTMLParser

    from syndscrapy.extract.content.markup.typography import simplify_typography

    if (title := _one_line(converted.title)) and not _NO_TITLE.fullmatch(title):
        return title
    start = LexborHTMLParser(converted.html[:8192].replace("<br>", "<p>"))
    if start.body:
        simplify_typography(start.body)
    lines = [node for node in start.css("h1, h2, h3, p, li, pre, td, th") if node.text(strip=True)]
    heading = min(lines[:3], key=lambda node: node.tag if node.tag in ("h1", "h2", "h3") else "p", default=None)
    return _one_line(heading.text()[:MAX_TITLE]) if heading else None


def convert_here(body: bytes, format: Format) -> Converted:
    """In the caller's own process, which a bad file may crash."""
    try:
        if format == "pdf":
            from syndscrapy.extract.documents.pdf import convert_pdf as convert
        else:
            from syndscrapy.extract.documents.office import convert_office as convert
        converted = convert(body)
        check_limit(len(converted.html), MAX_HTML_CHARACTERS, "characters")
        return replace(
            converted,
            html=_UNSTORABLE.sub("", converted.html),
            title=_title(converted),
            description=_one_line(converted.description),
            language=_one_line(converted.language),
        )
    except UnreadableError as error:
        return error.converted()
    except MemoryError:
        return UnreadableError("too_large", "the document needs too much memory").converted()
    except Exception as error:  # each library has errors of its own
        return UnreadableError("broken", f"the document is damaged ({_one_line(str(error)[:200])})").converted()


def _convert_apart(body: bytes, format: Format) -> Converted:
    try:
        return _process.call(partial(convert_here, body, format), MAX_CPU_SECONDS)
    except OverranError:
        return UnreadableError("too_costly", f"reading the document takes over {MAX_CPU_SECONDS} seconds").converted()
    except CrashedError:
        return UnreadableError("broken", "the document made its reader crash or run out of memory").converted()


def read_document(body: bytes, format: Format) -> Converted:
    """Blocks, unless this body was read a moment ago. A file that cannot be read has an `error`."""
    key = sha256(body).digest()
    with _recent_lock:
        converted = _recent.get(key)
    if converted is None:
        converted = _convert_apart(body, format)
        with _recent_lock:
            _recent[key] = converted
    return converted


def stop_converting() -> None:
    """Ends the process. The next document starts another."""
    _process.close()
