"""Looking at the start of a download whose type says nothing, to tell whether it is text or a document."""

from collections.abc import Sequence
from contextlib import suppress

import aiohttp

from syndscrapy.errors import FetchError
from syndscrapy.extract.codings import decompress
from syndscrapy.policy.formats import SNIFF_BYTES, SNIFFED_TYPES, is_download, sniffed_type
from syndscrapy.policy.media import declared_type, is_wanted

_ENOUGH_BYTES = 512


async def wanted_start(reply: aiohttp.ClientResponse, patterns: Sequence[str]) -> bytes | None:
    """The bytes that were read to decide, if the file is of a wanted type after all."""
    is_candidate = reply.status == 200 and is_download(declared_type(reply.headers.get("Content-Type")))
    if not is_candidate or not any(is_wanted(media, patterns) for media in SNIFFED_TYPES):
        return None
    start = b""
    with suppress(aiohttp.ClientPayloadError, FetchError):
        while len(start) < _ENOUGH_BYTES and (chunk := await reply.content.readany()):
            start += chunk
        plain = start
        if codings := reply.headers.get("Content-Encoding"):
            # A compressed block may give nothing until much of it has come.
            while len(start) < 64 * SNIFF_BYTES and (chunk := await reply.content.readany()):
                start += chunk
            plain = decompress(start, codings, SNIFF_BYTES, truncate=True)
        media = sniffed_type(plain, f"{reply.url.name} {reply.headers.get('Content-Disposition', '')}")
        if plain and media and is_wanted(media, patterns):
            return start
    return None
