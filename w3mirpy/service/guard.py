"""What every request must pass before a route sees it. Whoever gets past this can write files as the user."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from w3mirpy.base import limits
from w3mirpy.base.text import human_size
from w3mirpy.service.errors import Problem, refusal

_OWN_HOST = re.compile(r"(?i)(?:127\.0\.0\.1|localhost)(?::[0-9]{1,5})?")
_ANSWER_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def check_host(headers: Headers) -> None:
    """Any web site can have its own name resolve to this address. The port may differ, as SSH may forward it."""
    if not _OWN_HOST.fullmatch(",".join(headers.getlist("host"))):
        raise HTTPException(403, "this service answers only as 127.0.0.1 or localhost")


def _check_origin(headers: Headers) -> None:
    if any(origin != f"http://{headers['host']}" for origin in headers.getlist("origin")):
        raise HTTPException(403, "this service answers only its own page, and programs that send no Origin")


def _check_token(headers: Headers, token: str) -> None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), token.encode()):
        message = "the token is missing or wrong; send the header 'Authorization: Bearer TOKEN'"
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _limited(receive: Receive) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        _check_size(received)
        return message

    return receive_within_limit


def _check_size(size: int) -> None:
    if size > limits.API_BODY_SIZE:
        raise HTTPException(413, f"the body is larger than {human_size(limits.API_BODY_SIZE)}, the limit")


class Guard:
    """Checks the host, the origin, the size of the body and, below /api, the token."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ANSWER_HEADERS)
            await send(message)

        headers = MutableHeaders(scope=scope)
        try:
            check_host(headers)
            _check_origin(headers)
            if scope["path"].startswith("/api"):
                _check_token(headers, self._token)
            _check_size(int(headers.get("content-length", 0)))
        except HTTPException as error:
            await refusal(error.status_code, [Problem(error.detail)], error.headers)(scope, receive, send_with_headers)
            return
        # `curl -d` calls everything a form. Routes that take text read the body as it is.
        headers["content-type"] = "application/json"
        await self._app(scope, _limited(receive), send_with_headers)
