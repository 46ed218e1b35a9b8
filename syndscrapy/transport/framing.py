"""Finding where a response ends, as browsers do. aiohttp's strict parser then gets it in good order."""

import re

from syndscrapy.errors import TooLargeError
from syndscrapy.transport.heads import MAX_HEAD_BYTES, MAX_HEADERS, repair

MAX_CHUNK_LINE_BYTES = 16 * 1024

_HEAD_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP/\S+ +([0-9]{3})")
_LENGTH = re.compile(rb"\ncontent-length: *([0-9]{1,18})\r", re.IGNORECASE)
_CHUNKED = re.compile(rb"\ntransfer-encoding:[^\r]*chunked", re.IGNORECASE)
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,15})[ \t]*(?:;.*)?\r?", re.DOTALL)
_START = b"HTTP/"


class ResponseReader:
    """Passes on the bytes of one response: its head repaired, its chunks ended by CRLF, and nothing past its end.

    What cannot be mended is passed on as it is, for the parser to refuse. A body that is cut off stays so.
    """

    def __init__(self, *, expects_body: bool = True, is_reused: bool = False) -> None:
        #: The server sent more than the response, so its connection is of no further use.
        self.has_excess = False
        #: Only the end of the connection ends its body.
        self.reads_until_closed = False
        self._expects_body = expects_body
        self._is_reused = is_reused
        self._held = bytearray()
        #: Of the body, or of the current chunk.
        self._left = 0
        self._read = self._head

    def feed(self, data: bytes) -> bytes:
        """What the parser may have now. Raises `TooLargeError` for a head beyond the limits."""
        passed: list[bytes] = []
        at = 0
        while at < len(data):
            at = self._read(data, at, passed)
        return b"".join(passed)

    # Each step reads `data` from `at`, adds to `passed`, and returns where the next step is to go on.

    def _head(self, data: bytes, at: int, passed: list[bytes]) -> int:
        held = self._held
        searched = max(len(held) - 2, 0)
        held += data[at:] if held else data[at:].lstrip(b"\r\n")
        if not _START.startswith(held[: len(_START)]):
            if not self._is_reused:
                return self._give_up(len(data), passed)
            start = held.find(b"HTTP/1.")  # what precedes it came late, after the last response's end
            del held[: start if start >= 0 else -len(_START) - 1]
            if start < 0:
                return len(data)
            searched = 0
        end = _HEAD_END.search(held, searched)
        size = end.end() if end else len(held)
        if size > MAX_HEAD_BYTES or held.count(b"\n", 0, size) > MAX_HEADERS + 2:
            raise TooLargeError(f"its headers exceed {MAX_HEAD_BYTES:,} bytes in all, or {MAX_HEADERS:,} lines")
        if not end:
            return len(data)
        head, after = repair(bytes(held[:size])), len(data) - (len(held) - size)
        held.clear()
        status = int(match[1]) if (match := _STATUS.match(head)) else 0
        if not 100 <= status < 200 or status == 101:  # an interim head is dropped
            passed.append(head)
            self._begin_body(head, status)
        return after

    def _begin_body(self, head: bytes, status: int) -> None:
        if not self._expects_body or status in (204, 304):
            self._read = self._excess
        elif _CHUNKED.search(head):
            self._read = self._chunk_size
        elif length := _LENGTH.search(head):
            self._left = int(length[1])
            self._read = self._sized_body if self._left else self._excess
        else:
            self._read, self.reads_until_closed = self._as_it_is, True

    def _take(self, data: bytes, at: int, passed: list[bytes]) -> int:
        passed.append(piece := data[at : at + self._left])
        self._left -= len(piece)
        return at + len(piece)

    def _sized_body(self, data: bytes, at: int, passed: list[bytes]) -> int:
        at = self._take(data, at, passed)
        if not self._left:
            self._read = self._excess
        return at

    def _line(self, data: bytes, at: int, passed: list[bytes]) -> tuple[bytes | None, int]:
        """The next line without its LF, once it is whole."""
        end = data.find(b"\n", at)
        self._held += data[at:] if end < 0 else data[at:end]
        if len(self._held) > MAX_CHUNK_LINE_BYTES:
            return None, self._give_up(len(data), passed)
        if end < 0:
            return None, len(data)
        line = bytes(self._held)
        self._held.clear()
        return line, end + 1

    def _chunk_size(self, data: bytes, at: int, passed: list[bytes]) -> int:
        line, at = self._line(data, at, passed)
        if line is None:
            return at
        if not (size := _CHUNK_SIZE.fullmatch(line)):
            return self._give_up(at, passed)
        self._left = int(size[1], 16)
        passed.append(b"%x\r\n" % self._left)
        self._read = self._chunk if self._left else self._trailer
        return at

    def _chunk(self, data: bytes, at: int, passed: list[bytes]) -> int:
        at = self._take(data, at, passed)
        if not self._left:
            self._read = self._chunk_end
        return at

    def _chunk_end(self, data: bytes, at: int, passed: list[bytes]) -> int:
        line, at = self._line(data, at, passed)
        if line in (b"", b"\r"):
            passed.append(b"\r\n")
            self._read = self._chunk_size
        elif line:
            return self._give_up(at, passed)
        return at

    def _trailer(self, data: bytes, at: int, passed: list[bytes]) -> int:
        line, at = self._line(data, at, passed)
        if line in (b"", b"\r"):
            passed.append(b"\r\n")
            self._read = self._excess
        return at

    def _excess(self, data: bytes, at: int, passed: list[bytes]) -> int:
        self.has_excess = True
        return len(data)

    def _as_it_is(self, data: bytes, at: int, passed: list[bytes]) -> int:
        passed.append(data[at:])
        return len(data)

    def _give_up(self, at: int, passed: list[bytes]) -> int:
        """The parser gets a line that is neither a status line nor part of a chunked body."""
        passed.append(b"?" + bytes(self._held[:100]) + b"\r\n")
        self._read = self._excess
        return at
