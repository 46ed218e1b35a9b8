"""The routes of the inbox, and the one that acts on many crawls."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field
from starlette.responses import Response

from syndscrapy.records import timestamp
from syndscrapy.runtime.bulk import Action, act_on_each
from syndscrapy.runtime.inbox import Inbox, InboxSearch, Mark, mark, mark_read_until, read_inbox
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import MAX_PAGE_SIZE, Asked, PageSize
from syndscrapy.server.problems import Problem, classify
from syndscrapy.server.rest.responses import answer


class _OfCrawls(Asked):
    crawl_id: str | None = Field(None, max_length=200, description="Only this crawl's changes.")
    tag: str | None = Field(None, max_length=100, description="Only those of crawls with this tag.")


class InboxQuery(_OfCrawls):
    """Which part of the inbox to give."""

    unread: bool = Field(False, description="Only what is unread.")
    cursor: str | None = Field(None, max_length=200, description="The next_cursor of the answer before.")
    limit: PageSize = 20


class MarkRequest(Asked):
    """The changes to mark."""

    marks: list[Mark] = Field(max_length=MAX_PAGE_SIZE, description="As the inbox's items give them.")
    read: bool = True


class ReadAllRequest(_OfCrawls):
    """Which changes to mark as read."""

    until: AwareDatetime = Field(description="Changes found after this time stay unread.")


class BulkRequest(Asked):
    """What to do, and to which crawls."""

    crawl_ids: list[str] = Field(min_length=1, max_length=MAX_PAGE_SIZE)
    action: Action
    tag: str = Field("", max_length=100, description="For the actions tag and untag.")


@dataclass(frozen=True)
class BulkResult:
    """What became of one crawl. `error` is null if the action was done."""

    crawl_id: str
    error: Problem | None


def inbox_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["watches"])

    @router.get("/inbox", response_model=Inbox)
    async def get_inbox(query: Annotated[InboxQuery, Query()]) -> Response:
        """Grouped changes, newest first, word by word and with unread marks."""
        return answer(await read_inbox(service.catalog, InboxSearch(**query.model_dump())))

    @router.post("/inbox/marks", status_code=204)
    async def mark_changes(body: MarkRequest) -> None:
        """Mark changes as read, or as unread."""
        await mark(service.catalog, body.marks, read=body.read)

    @router.post("/inbox/read", status_code=204)
    async def mark_all_read(body: ReadAllRequest) -> None:
        """Mark all that was found by a time as read."""
        await mark_read_until(service.catalog, timestamp(max(body.until.timestamp(), 0)), body.crawl_id, body.tag)

    @router.post("/bulk", response_model=list[BulkResult])
    async def act_on_many(body: BulkRequest) -> Response:
        """`check` queues a check of every page, and `delete` removes all that a crawl stored."""
        results = await act_on_each(service, body.crawl_ids, body.action, body.tag)
        return answer([BulkResult(name, classify(error)[1] if error else None) for name, error in results.items()])

    return router
