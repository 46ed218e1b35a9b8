"""The routes for operators: health checks and metrics."""

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.responses import Response

from syndscrapy.runtime.daemon.metrics import REGISTRY, survey
from syndscrapy.runtime.service import Service
from syndscrapy.server.rest.responses import FAILURES, Health
from syndscrapy.version import __version__


def operation_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["operations"])

    @router.get("/healthz")
    async def health() -> Health:
        """The process answers."""
        return Health("ok", __version__, service.backend)

    @router.get("/readyz", responses={503: FAILURES[503]})
    async def readiness() -> Health:
        """503 unless the state directory can be written, or both of a fleet's servers answer."""
        await service.check()
        return await health()

    @router.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        text = generate_latest(await survey(service.catalog)) + generate_latest(REGISTRY)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
