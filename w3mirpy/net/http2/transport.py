"""Speaks HTTP/2 to the servers that offer it, and leaves to HTTP/1.1 the others and whatever fails."""

import contextlib
import copy
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.net.http.etags import Etags
from w3mirpy.net.http.transport import HttpTransport
from w3mirpy.net.http2.allowance import Allowance
from w3mirpy.net.http2.failures import BrokenError, HangupError, Http1RequiredError, StreamError, UnprocessedError
from w3mirpy.net.http2.messages import request_fields, status_and_fields
from w3mirpy.net.reply import FetchError, Reply, Request, Tap
from w3mirpy.scope import urls

if TYPE_CHECKING:
    from w3mirpy.net.http2.connection import Connection

_MOST_TRIES = 20
"""For one request that the server keeps leaving unprocessed."""
_MOST_FAILURES = 3
"""In a row, before an origin's HTTP/2 is given up."""
_MOST_CONNECTIONS = 50
"""Each has a thread and two file descriptors, and a site may name any number of hosts."""
_POLL_SECONDS = 0.05
_MISDIRECTED = 421
_BUSY = (429, 503)


class _Origin:
    """What this run has learnt of one origin."""

    def __init__(self, settings: Settings) -> None:
        self.allowance = Allowance(settings.connections)
        self.connection: Connection | None = None
        self.connecting = threading.Lock()
        self.connect_failure: tuple[float, FetchError] | None = None
        """When and why the last connection could not be made."""
        self.speaks_http2 = True
        self.failures = 0
        self.failed_urls: set[str] = set()
        self.http1_slots = threading.Semaphore(settings.connections_a_host)
        """Many streams may fail at once, and must not become as many connections."""

    def note_failure(self, url: str, error: FetchError) -> None:
        """The next request for `url` goes over HTTP/1.1, and so may all others."""
        self.failed_urls.add(url)
        self.failures += 1
        if isinstance(error, BrokenError) or self.failures >= _MOST_FAILURES:
            self.speaks_http2 = False


class Http2Transport:
    """The `Transport` for https. `http1` makes the connections, so proxies, TLS and the guard are the same for both."""

    def __init__(self, settings: Settings, http1: HttpTransport) -> None:
        self._settings, self._http1 = settings, http1
        self._etags = Etags()
        self._origins: dict[str, _Origin] = {}
        self._connections: list[Connection] = []
        self._lock = threading.Lock()

    def requests_at_once(self, origin: str) -> int:
        known = self._origins.get(origin)
        if known and known.speaks_http2 and known.connection:
            return max(known.connection.most_streams, 1)
        return self._settings.connections_a_host

    def send(self, request: Request, tap: Tap | None) -> Reply:
        name = urls.origin(request.url)
        with self._lock:
            if name not in self._origins:
                self._origins[name] = _Origin(self._settings)
            origin = self._origins[name]
        return self._over_http2(origin, request) or self._over_http1(origin, request)

    def _over_http2(self, origin: _Origin, request: Request) -> Reply | None:
        """Returns None if the request is to be made over HTTP/1.1."""
        may_hang_up = True
        for _ in range(_MOST_TRIES):
            if request.url in origin.failed_urls or not (connection := self._connection(origin, request)):
                return None
            try:
                return self._ask(origin, connection, request)
            except FetchError as error:
                is_unprocessed = isinstance(error, UnprocessedError)
                may_repeat = is_unprocessed or (isinstance(error, StreamError) and request.body is None)
                if may_repeat and may_hang_up and isinstance(error, HangupError):
                    may_hang_up = False
                elif not is_unprocessed or isinstance(error, Http1RequiredError):
                    origin.note_failure(request.url, error)
                if not may_repeat:
                    raise
        origin.note_failure(request.url, StreamError("the server takes no request"))
        return None

    def _connection(self, origin: _Origin, request: Request) -> "Connection | None":
        """Returns a connection that takes requests, or None if the origin is to be asked over HTTP/1.1."""
        began = time.monotonic()
        with origin.connecting:
            if origin.speaks_http2 and not (origin.connection and origin.connection.takes_requests):
                if origin.connect_failure and origin.connect_failure[0] > began:
                    # Those who waited for that try would each take as long again to fail.
                    raise copy.copy(origin.connect_failure[1])
                try:
                    self._connect(origin, urls.origin(request.url))
                except FetchError as error:
                    origin.connect_failure = time.monotonic(), error
                    raise
            return origin.connection if origin.speaks_http2 else None

    def _connect(self, origin: _Origin, name: str) -> None:
        secured = self._http1.offer_http2(name)
        if not secured:
            origin.speaks_http2 = False
            return
        # `h2` is slow to import.
        from w3mirpy.net.http2.connection import Connection

        origin.connection = Connection(secured, self._settings, origin.allowance)
        with self._lock:
            self._connections = [*(each for each in self._connections if not each.is_closed), origin.connection]
            surplus = self._connections[:-_MOST_CONNECTIONS]
        for connection in surplus:
            connection.retire()

    def _ask(self, origin: _Origin, connection: "Connection", request: Request) -> Reply:
        headers = self._etags.headers_for(request)
        stream = connection.ask(request_fields(request, headers), request.body, request.stop or Stop())
        release = partial(connection.release, stream)
        try:
            status, fields = status_and_fields(stream.head or ())
        except FetchError as error:
            release()
            raise StreamError(str(error)) from None
        if status == _MISDIRECTED:
            release()
            raise Http1RequiredError("421 Misdirected Request")
        if status in _BUSY:
            origin.allowance.refused(stream.among)
        else:
            origin.allowance.answered(stream.answered_at - stream.sent_at)
        reply = Reply(request.url, status, fields, close=release)
        if request.method != "HEAD" and status not in (204, 304):
            reply.raw = _whole(origin, reply, connection.body(stream))
        else:
            origin.failures = 0
        self._etags.learn(request, headers, reply)
        return reply

    def _over_http1(self, origin: _Origin, request: Request) -> Reply:
        if not origin.connection:
            return self._http1.send(request, None)
        while not origin.http1_slots.acquire(timeout=_POLL_SECONDS):
            self._http1.raise_if_aborted()
            if request.stop:
                request.stop.check()
        with contextlib.ExitStack() as stack:
            stack.callback(origin.http1_slots.release)
            reply = self._http1.send(request, None)
            stack.callback(reply.close)
            reply.close = stack.pop_all().close
        return reply

    def abort(self) -> None:
        self._http1.abort()

    def close(self) -> None:
        for connection in self._connections:
            connection.close()


def _whole(origin: _Origin, reply: Reply, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Passes a body on, and raises FetchError if it ends before its length."""
    missing = reply.length or 0
    try:
        for chunk in chunks:
            missing -= len(chunk)
            yield chunk
        if missing > 0:
            raise FetchError(f"the body was cut short, {missing} bytes before its end")
    except FetchError as error:
        origin.note_failure(reply.url, error)
        raise
    origin.failures = 0
