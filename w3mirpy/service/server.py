"""Listens on loopback, and serves the API on one port and the copies on another."""

import contextlib
import os
import re
import secrets
import socket
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.types import Receive, Scope, Send

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.service.app import build_app
from w3mirpy.service.context import Parts
from w3mirpy.service.copies import Copies
from w3mirpy.service.exports import DownloadLinks
from w3mirpy.service.guard import Guard
from w3mirpy.service.runs import TOKEN_VARIABLE, Runs
from w3mirpy.service.schedule import Schedule
from w3mirpy.service.shelf import Shelf
from w3mirpy.service.tasks import Tasks

_ADDRESS = "127.0.0.1"
_CLOSING_SECONDS = 2


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(32)
    if not re.fullmatch("[!-~]+", token):
        raise ConfigError(f"{TOKEN_VARIABLE} is sent in a header, so it must be ASCII, and without spaces")
    return token


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        cause = platform.socket_words(error.errno or 0)
        raise MirrorError(f"cannot listen on port {port}: {cause}; --port 0 takes any free one") from None
    # Connections inherit this. Without it, the body of an answer waits until its head is acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listen_preferably(port: int) -> socket.socket:
    with contextlib.suppress(MirrorError, OverflowError):
        return _listen(port)
    return _listen(0)


class Server:
    """Listens, and starts the mirrors that are due, from the moment that it is made.

    `url` opens the page, and has the token in it.
    """

    def __init__(self, shelf: Path, port: int, observer: Observer, *, or_any_port: bool) -> None:
        """Raises ConfigError for an unusable token, and MirrorError if the port cannot be had."""
        token = _token()
        api_socket = _listen_preferably(port) if or_any_port else _listen(port)
        port = api_socket.getsockname()[1]
        copies_socket = _listen_preferably(port + 1)
        self._sockets = [api_socket, copies_socket]
        # After a "#", the token is in no request and no Referer.
        self.url = f"http://{_ADDRESS}:{port}/#token={quote(token, safe='')}"
        mirrors, runs = Shelf(shelf), Runs()
        self._schedule = Schedule(mirrors, runs, observer)
        self._copies = Copies(mirrors, copies_socket.getsockname()[1])
        self._api = Guard(
            build_app(Parts(mirrors, runs, self._schedule, Tasks(), self._copies, DownloadLinks())), token
        )
        self._schedule.begin()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _, port = scope["server"]
        app = self._copies.app if port == self._copies.port else self._api
        await app(scope, receive, send)

    def serve_forever(self) -> None:
        """Ends with KeyboardInterrupt, and the runs go on."""
        config = uvicorn.Config(
            self,
            lifespan="off",
            ws="none",
            log_level="error",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        with contextlib.closing(self._schedule):
            uvicorn.Server(config).run(self._sockets)
