"""Shows the mirrors' files on a port of their own, which to a browser is another origin than the API's.

A mirror is below a key that only the API tells, so that one mirror's scripts cannot read another.
"""

import hmac
import os
import secrets
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route

from w3mirpy.base.errors import W3mirError
from w3mirpy.jobs.browse import shown_file, start_name
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.service.guard import check_host
from w3mirpy.service.shelf import Shelf

_HEADERS = {"Cache-Control": "no-cache", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


class Copies:
    """`app` is to be served at `port`."""

    def __init__(self, shelf: Shelf, port: int) -> None:
        self._shelf, self.port = shelf, port
        self._secret = secrets.token_bytes(32)
        self.app = Starlette(routes=[Route("/{key}/{name}/{path:path}", self._answer)])
        self.app.router.redirect_slashes = False

    def _key(self, name: str) -> str:
        return hmac.new(self._secret, os.fsencode(name), "sha256").hexdigest()[:24]

    def url(self, request: Request, name: str, local_name: str = "") -> str:
        """Returns the address of a file of the mirror, or of its start page, for whoever sent `request`."""
        path = quote(os.fsencode(f"/{self._key(name)}/{name}/{local_name}"))
        return f"http://{request.url.hostname}:{self.port}{path}"

    def _answer(self, request: Request) -> Response:
        check_host(request.headers)
        key, name, path = (request.path_params[each] for each in ("key", "name", "path"))
        if not secrets.compare_digest(key.encode(), self._key(name).encode()):
            raise HTTPException(404, "This address is no longer valid. Open the copy from the page of w3mir web.")
        # A service worker would outlast this server, and answer for whatever has the port next.
        if "service-worker" in request.headers:
            raise HTTPException(403, "A copy may not install a service worker.")
        place = MirrorPlace(self._shelf.folder(name))
        try:
            if not path:
                return RedirectResponse(self.url(request, name, start_name(place)), 302)
            file = shown_file(place, path)
        except W3mirError as error:
            raise HTTPException(409, str(error)) from None
        if not file:
            raise HTTPException(404, "This is not in the mirror.")
        return FileResponse(file.path, headers=_HEADERS | {"Content-Type": file.content_type})
