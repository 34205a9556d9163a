"""Serves the mirror as a web site on this machine."""

import contextlib

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.serve.server import ADDRESS, Server

__all__ = ["ADDRESS", "USUAL_PORT", "listen"]

USUAL_PORT = 8000


def listen(place: MirrorPlace, port: int | None, observer: Observer) -> Server:
    """Returns a server that is ready for `serve_forever`, and that the caller must close.

    Port 0 is any free one, and None is the usual one if that is free. Raises MirrorError if the port cannot be had.
    """
    root = place.root()
    if port is None:
        with contextlib.suppress(OSError):
            return Server(root, USUAL_PORT, observer)
        port = 0
    try:
        return Server(root, port, observer)
    except OSError as error:
        raise MirrorError(
            f"cannot listen on port {port}: {platform.socket_cause(error)}; --port 0 takes any free one"
        ) from None
