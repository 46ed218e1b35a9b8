"""A crawl as a WARC 1.1 archive."""

from collections.abc import AsyncIterator, Iterator
from http.client import responses
from io import BytesIO
from typing import Any

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from syndscrapy.records import Headers, Page
from syndscrapy.reports.exports.formats import ExportCounts
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import Capture, Store
from syndscrapy.version import __version__

#: Bodies are stored decoded, so these no longer describe them. They are kept under Common Crawl's prefix.
_OF_THE_WIRE = ("content-encoding", "transfer-encoding", "content-length")


class _ReceivedHeaders(StatusAndHeaders):  # type: ignore[misc]
    """Written with the bytes that the server sent, which are stored as Latin-1. warcio would percent-encode them."""

    def compute_headers_buffer(self, header_filter: Any = None) -> None:
        self.headers_buff = self.to_str(header_filter).encode("latin-1", "replace") + b"\r\n"


def _record(writer: WARCWriter, kind: str, url: str, body: bytes, warc: dict[str, str], **more: Any) -> Any:
    return writer.create_warc_record(url, kind, BytesIO(body), len(body), warc_headers_dict=warc, **more)


def _response(writer: WARCWriter, url: str, status: int, headers: Headers, body: bytes, warc: dict[str, str]) -> Any:
    kept = [(f"X-Crawler-{name}" if name.lower() in _OF_THE_WIRE else name, value) for name, value in headers]
    line = f"{status} {responses.get(status, 'Unknown')}"
    http = _ReceivedHeaders(line, [*kept, ("Content-Length", str(len(body)))], protocol="HTTP/1.1")
    return _record(writer, "response", url, body, warc, http_headers=http)


def _hops(writer: WARCWriter, page: Page) -> Iterator[Any]:
    """Only a hop's status and target are stored, which is enough to replay it."""
    targets = [*(hop.url for hop in page.redirects[1:]), page.final_url]
    for hop, target in zip(page.redirects, targets, strict=False):
        if target != hop.url:
            yield _response(writer, hop.url, hop.status, [("Location", target)], b"", {"WARC-Date": page.fetched_at})


def _answer(writer: WARCWriter, capture: Capture) -> Any:
    page, body = capture.page, capture.body or b""
    warc = {"WARC-Date": page.fetched_at} | ({"WARC-Truncated": "unspecified"} if capture.body is None else {})
    if page.engine != "http":  # what a browser made of the page is not what the server sent
        kind = f"{page.content_type}; charset={capture.encoding or 'utf-8'}"
        return _record(writer, "resource", page.final_url, body, warc, warc_content_type=kind)
    return _response(writer, page.final_url, page.status or 200, capture.headers, body, warc)


async def warc_chunks(store: Store, counts: ExportCounts, *, compressed: bool) -> AsyncIterator[bytes]:
    """Compressed, each record is a gzip member of its own, so that an index can point into the file."""
    buffer = BytesIO()
    writer = WARCWriter(buffer, gzip=compressed, warc_version="1.1")

    def written(record: Any) -> bytes:
        buffer.seek(0)
        buffer.truncate()
        writer.write_record(record)
        return buffer.getvalue()

    about = {"software": f"syndscrapy/{__version__}", "format": "WARC File Format 1.1", "isPartOf": store.crawl_id}
    yield written(writer.create_warcinfo_record("", about))
    async for cursor, page in pages_of(store):
        for record in _hops(writer, page):
            yield written(record)
        if page.outcome == "failed":
            counts.remarks["URLs left out, having given no usable response"] += 1
        elif page.outcome != "duplicate":
            capture = await store.capture(cursor)
            if capture.body is None:
                counts.remarks["responses marked as truncated, as their body was not stored"] += 1
            yield written(_answer(writer, capture))
            counts.count += 1
