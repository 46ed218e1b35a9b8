"""Between the contract's records and the columns that both databases keep them in."""

import json
from typing import Any

from syndscrapy.errors import StoreError
from syndscrapy.extract.codings import zstd
from syndscrapy.records import Page, Skip, from_fields, to_json
from syndscrapy.store.base import Capture, KnownUrl, Resource
from syndscrapy.store.counters import PENDING, counts_as
from syndscrapy.store.damage import FETCH_AGAIN, if_sound, logger
from syndscrapy.store.tables import UrlRow

#: One for all bodies, as setting one up costs a fifth of packing a page. It takes its own lock.
_packer = zstd.ZstdCompressor(1)

#: The columns that a page and an earlier version have in common.
EVIDENCE = "url_id, counts_as, body, encoding, fingerprint_version, headers, record"

#: To be followed by a condition.
KNOWN_URL = """
    SELECT urls.*, parents.url AS parent_url, record, state, next_at,
        (SELECT count(*) FROM versions WHERE url_id = urls.id) AS versions
    FROM urls LEFT JOIN urls AS parents ON parents.id = urls.parent
    LEFT JOIN pages ON pages.url_id = urls.id LEFT JOIN resources ON resources.url_id = urls.id WHERE """

#: To be followed by a condition. The columns are those of `PendingUrl`.
PENDING_URL = """
    SELECT id, url, reason, detail, (SELECT url FROM urls AS parents WHERE id = urls.parent) AS parent_url,
        late AND NOT doubted AS is_new
    FROM urls WHERE listing = 0 AND """


def pending_stages(*, only_skipped: bool) -> str:
    return "stage = 'skipped'" if only_skipped else "stage IN ('queued', 'skipped')"


def page_columns(url_id: int, capture: Capture) -> dict[str, Any]:
    page = capture.page
    return {
        "url_id": url_id,
        "outcome": page.outcome,
        "counts_as": to_json(counts_as(capture)),
        "body": bytes.fromhex(page.raw_sha256) if capture.body is not None and page.raw_sha256 else None,
        "encoding": capture.encoding,
        "fingerprint_version": capture.fingerprint_version,
        "headers": to_json(capture.headers),
        "record": page.to_json(),
        "content": capture.content_number,
    }


def packed_body(capture: Capture) -> bytes:
    return _packer.compress(capture.body or b"", _packer.FLUSH_FRAME)


def capture_from(row: UrlRow) -> Capture:
    """`row` has the `EVIDENCE`, and the packed body as `zstd`. Damaged headers or a damaged body are left out."""
    page = Page.from_json(row["record"])
    headers = if_sound(lambda: [(name, value) for name, value in json.loads(row["headers"])])
    body = None if row["zstd"] is None else if_sound(zstd.decompress, row["zstd"])
    if headers is None or (body is None and row["zstd"] is not None):
        logger.warning("Leaving out the damaged %s of %s", "headers" if headers is None else "body", page.url)
    is_unread = '"headers_only"' in row["counts_as"]
    return Capture(page, headers or [], body, row["encoding"], row["fingerprint_version"], is_unread)


def resource_from(state: str, url: str, **overrides: Any) -> Resource:
    if not (resource := if_sound(lambda: from_fields(Resource, json.loads(state) | overrides))):
        raise StoreError(f"what monitoring knows of {url} is damaged; {FETCH_AGAIN}")
    return resource


def is_damaged(record: str, state: str | None) -> bool:
    return not if_sound(Page.from_json, record) or bool(state and not if_sound(resource_from, state, ""))


def no_page(crawl_id: str, cursor: int) -> StoreError:
    return StoreError(f"crawl {crawl_id} has no page at cursor {cursor}; it may be being fetched again")


def known_url_from(row: UrlRow, *, worker_is_alive: bool) -> KnownUrl:
    stage = row["stage"]
    if stage == "leased":
        stage = "in_flight" if worker_is_alive else "queued"
    return KnownUrl(
        row["url"],
        "queued" if stage in PENDING else stage,
        row["depth"],
        row["parent_url"],
        row["retries"],
        row["reason"] and Skip(row["reason"], row["detail"]),
        row["target"],
        row["record"] and Page.from_json(row["record"]),
        row["listed_date"],
        row["state"] and resource_from(row["state"], row["url"], next_at=row["next_at"] or 0),
        row["versions"],
    )


def surplus(table: str, key: str, condition: str) -> str:
    """A query for the keys of each URL's older rows, to be followed by the number of rows to keep."""
    ranked = f"SELECT {key}, row_number() OVER (PARTITION BY url_id ORDER BY {key} DESC) AS age FROM {table}"
    return f"SELECT {key} FROM ({ranked} WHERE {condition}) AS ranked WHERE age > "
