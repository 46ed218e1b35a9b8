"""The dashboard's files. The dashboard itself uses the public API alone."""

from collections.abc import Awaitable, Callable, Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from fastapi import APIRouter
from starlette.responses import Response

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def _files_in(folder: Traversable, path: str) -> Iterator[tuple[str, Traversable]]:
    for file in folder.iterdir():
        if file.is_dir():
            yield from _files_in(file, f"{path}/{file.name}")
        elif file.name.rpartition(".")[2] in _TYPES:
            yield "/" if file.name == "index.html" else f"{path}/{file.name}", file


FILES = dict(_files_in(files(__package__).joinpath("static"), "/static"))


def _sender(path: str) -> Callable[[], Awaitable[Response]]:
    content, media_type = FILES[path].read_bytes(), _TYPES[FILES[path].name.rpartition(".")[2]]

    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send


def dashboard_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for path in FILES:
        router.add_api_route(path, _sender(path), methods=["GET", "HEAD"])
    return router
