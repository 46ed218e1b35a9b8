"""Waiting for a document's conversion without holding up the other pages."""

import asyncio

from syndscrapy.policy.formats import DOCUMENTS, format_of
from syndscrapy.sandbox.workers import document_thread


def is_document(media: str | None, body: bytes) -> bool:
    return format_of(media, body) in DOCUMENTS


async def convert_ahead(media: str | None, body: bytes) -> None:
    """The result is remembered, so whatever reads this body next does not block."""
    if is_document(media, body):
        from syndscrapy.extract.documents.reader import read_document

        await asyncio.get_running_loop().run_in_executor(document_thread, read_document, body, format_of(media, body))
