"""Reading a response's head as browsers do: a line that is no header is passed over, and the page is still shown."""

import re

from syndscrapy.settings.values import TOKEN

#: The lines of a head, and its size in all.
MAX_HEADERS = 1000
MAX_HEAD_BYTES = 2**20

_NAME = re.compile(TOKEN.encode())
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_SOUND = re.compile(rb"HTTP/1\.[01] [^\r\n]*\r\n(?:%s:[^\x00-\x08\x0a-\x1f\x7f]*\r\n)*\r\n" % TOKEN.encode())
_FRAMING = re.compile(rb"\n(?:content-length:(?: *[0-9]+\r)?|transfer-encoding:)", re.IGNORECASE)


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
