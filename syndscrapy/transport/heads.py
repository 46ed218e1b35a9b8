"""Reading a response's head as browsers do: a line that is no header is passed over, and the page is still shown."""

import re

from syndscrapy.settings.values import TOKEN

MAX_HEADER_BYTES = 256 * 1024
MAX_HEADERS = 1000
MAX_HEAD_BYTES = 2**20

_END = re.compile(rb"\n\r?\n")
_NAME = re.compile(TOKEN.encode())
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_SOUND = re.compile(rb"HTTP/1\.[01] [^\r\n]*\r\n(?:%s:[^\x00-\x08\x0a-\x1f\x7f]*\r\n)*\r\n" % TOKEN.encode())
_FRAMING = re.compile(rb"\n(?:content-length:(?: *[0-9]+\r)?|transfer-encoding:)", re.IGNORECASE)
_INTERIM = re.compile(rb"HTTP/\S+ +1(?!01)[0-9][0-9]")


def repair(head: bytes) -> bytes:
    """Lengths that contradict each other are left for the parser to refuse, as browsers refuse them."""
    framing = _FRAMING.findall(head)
    if len(framing) < 2 and b"".join(framing).lower() != b"\ncontent-length:" and _SOUND.fullmatch(head):
        return head
    status, *lines = head.rstrip(b"\r\n").split(b"\n")
    fields: list[list[bytes]] = []
    is_open = False
    for line in (_CONTROL.sub(b" ", line).rstrip() for line in lines):
        name, colon, value = line.partition(b":")
        if line.startswith((b" ", b"\t")) and is_open:
            fields[-1][1] += b" " + line.strip()
        elif is_open := bool(colon and _NAME.fullmatch(name.strip())):
            fields.append([name.strip(), value.strip()])
    is_chunked = any(name.lower() == b"transfer-encoding" and b"chunked" in value.lower() for name, value in fields)
    kept, lengths = [], dict[bytes, None]()
    for name, value in fields:
        if name.lower() == b"content-length":
            lengths |= {part.strip(): None for part in value.split(b",") if part.strip().isdigit()}
        elif name.lower() != b"transfer-encoding":
            kept.append(name + b": " + value)
    kept += [b"Transfer-Encoding: chunked"] if is_chunked else [b"Content-Length: " + length for length in lengths]
    return b"\r\n".join([re.sub(rb" +", b" ", _CONTROL.sub(b" ", status)).strip(), *kept, b"", b""])


class HeadReader:
    """Holds back the bytes of a response until its head is whole, and then passes the head on repaired."""

    def __init__(self) -> None:
        self._head: bytearray | None = bytearray()

    def feed(self, data: bytes) -> bytes:
        """What the parser may have now, which is nothing while a head is incomplete."""
        while (held := self._head) is not None and data:
            searched = max(len(held) - 2, 0)
            held += data if held else data.lstrip(b"\r\n")
            if not b"HTTP/".startswith(held[:5]) or not (end := _END.search(held, searched)):
                if b"HTTP/".startswith(held[:5]) and len(held) <= MAX_HEAD_BYTES and held.count(b"\n") <= MAX_HEADERS:
                    return b""
                self._head, data = None, bytes(held)  # for the parser to refuse
                break
            head, data = repair(bytes(held[: end.end()])), bytes(held[end.end() :])
            if _INTERIM.match(head):
                self._head = bytearray()
            else:
                self._head, data = None, head + data
        return data
