"""Joins the routes and the page's files into one application."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer

from w3mirpy.base.version import __version__
from w3mirpy.service.context import Parts
from w3mirpy.service.errors import AsciiJson, Problems, handle_errors
from w3mirpy.service.routes import config, contents, exports, history, mirrors, tasks

_PAGE = Path(__file__).with_name("page")
# Named here, because a system's own table may give scripts a type under which browsers refuse them.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REFUSALS = (
    "401: no token. 403: a foreign Host or Origin. 404: no such thing. 409: not possible as the mirror stands. "
    "412: the config has changed. 413: the body is too large. 422: bad input. 429: too many tasks."
)


def _api() -> APIRouter:
    # `Guard` checks the token. This only makes openapi.json say so.
    token = Depends(HTTPBearer(auto_error=False, description="The token that `w3mir web` prints."))
    api = APIRouter(
        prefix="/api", dependencies=[token], responses={"4XX": {"model": Problems, "description": _REFUSALS}}
    )
    for module in (mirrors, config, contents, history, tasks, exports):
        api.include_router(module.router)

    @api.get("/openapi.json")
    def get_openapi(request: Request) -> dict[str, Any]:
        """This description."""
        description: dict[str, Any] = request.app.openapi()
        return description

    return api


def _page() -> APIRouter:
    page = APIRouter(include_in_schema=False)
    files = {path.relative_to(_PAGE).as_posix(): path for path in _PAGE.rglob("*") if path.suffix in _PAGE_TYPES}

    @page.get("/page/{name:path}")
    async def get_file(name: str) -> FileResponse:
        if name not in files:
            raise HTTPException(404, "the page has no such file")
        return FileResponse(files[name], media_type=_PAGE_TYPES[files[name].suffix])

    @page.get("/")
    async def get_page() -> FileResponse:
        return await get_file("index.html")

    return page


def build_app(parts: Parts) -> FastAPI:
    """Returns the application, which checks no token and so must be put behind a `Guard`."""
    app = FastAPI(
        title="w3mir web",
        summary="Starts, watches, pauses and schedules the mirrors on a shelf.",
        version=__version__,
        openapi_url=None,
        redirect_slashes=False,
        default_response_class=AsciiJson,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.parts = parts
    handle_errors(app)
    for router in (_api(), _page(), exports.links_router):
        app.include_router(router)
    return app
