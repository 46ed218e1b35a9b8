"""The routes for test alerts, the allowed receivers, and importing watches."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from syndscrapy.records import ReceiverStatus
from syndscrapy.runtime.operations.importing import ImportedWatch
from syndscrapy.runtime.service import Service
from syndscrapy.server.alerts import AllowedReceivers, TrialRequest, allowed_receivers, import_file, try_receivers
from syndscrapy.server.rest.responses import answer

_FILE = {"schema": {"type": "string", "format": "binary"}}
_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}


def alert_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["alerts"])

    @router.get("/receivers", response_model=AllowedReceivers)
    async def list_receivers() -> Response:
        """What the operator allows as `notify`."""
        return answer(allowed_receivers(service))

    @router.post("/test-alert", response_model=list[ReceiverStatus])
    async def send_test_alert(body: TrialRequest | None = None) -> Response:
        """Try receivers before a watch has them. Each has `error`, or null if it accepted."""
        return answer(await try_receivers(service, None, body or TrialRequest.model_validate({})))

    @router.post("/crawls/{crawl_id}/test-alert", response_model=list[ReceiverStatus])
    async def send_crawl_test_alert(crawl_id: str, body: TrialRequest | None = None) -> Response:
        """Try a crawl's receivers, or those given. Each has `error`, or null if it accepted."""
        return answer(await try_receivers(service, crawl_id, body or TrialRequest.model_validate({})))

    @router.post("/import", response_model=list[ImportedWatch], openapi_extra=_FILE_BODY)
    async def import_watches(request: Request) -> Response:
        """The body is a changedetection.io backup, or urlwatch's urls.yaml."""
        return answer(await import_file(service, await request.body()))

    return router
