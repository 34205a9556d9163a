"""Our connection classes for urllib3.

They send URLs verbatim, skip 1xx replies, survive malformed headers, cut endless trickles, connect through the
guard, and show the bytes on the wire to a tap. The libraries' own classes do none of these.
"""

import http.client
import io
import re
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from w3mirpy.base import limits
from w3mirpy.base.stop import Stop
from w3mirpy.net.http.framing import PIECE, Framing, framing_of, unchunked, with_length
from w3mirpy.net.http.tls import offer
from w3mirpy.net.reply import Exchange, FetchError
from w3mirpy.net.sockets import Sockets, TrickleWatch, cut

_NOT_IN_TARGET = re.compile("[^!-~]")
_UNSENDABLE = re.compile(r"[^\x01-\x09\x0b\x0c\x0e-\xff]")


class Current(threading.local):
    """The request that this thread is making. The libraries have no way to pass it down."""

    sockets: Sockets
    stop: Stop
    target = "/"
    proxied = False
    reused = False
    peer = ""
    exchange: Exchange | None = None
    fields: list[tuple[str, str]]


current = Current()


class _Reader(io.RawIOBase):
    def __init__(self, source: Any, sock: Any, exchange: Exchange | None) -> None:
        self._source = source
        self._stop = current.stop
        self._cut = partial(cut, getattr(sock, "socket", sock))
        self._exchange = exchange
        self._sockets = current.sockets
        self._watch = TrickleWatch(self._sockets.timeout)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        began = time.monotonic()
        try:
            with self._stop.calling(self._cut):
                size: int = self._source.readinto(buffer)
        finally:
            self._stop.check()
            self._sockets.raise_if_aborted()
        self._watch.note(time.monotonic() - began, size)
        if self._exchange and size:
            self._exchange.received(bytes(buffer[:size]))
        return size

    def close(self) -> None:
        self._source.close()
        super().close()


class Response(http.client.HTTPResponse):
    """Reads one reply from the socket."""

    framing: Framing

    def __init__(self, sock: socket.socket, debuglevel: int = 0, method: str | None = None) -> None:
        super().__init__(sock, debuglevel, method)
        self._is_head = method == "HEAD"
        self.fp = io.BufferedReader(_Reader(self.fp.detach(), sock, current.exchange), 65536)

    def _head_lines(self, room: int) -> tuple[list[str], int]:
        """Reads a status line and its headers, unfolded. Returns them with what is left of `room` bytes."""
        lines: list[str] = []
        while True:
            raw = self.fp.readline(room + 1)
            if not raw:
                raise http.client.RemoteDisconnected("the server closed the connection without a whole reply")
            if lines and not raw.strip(b"\r\n"):
                return lines, room
            room -= len(raw)
            if room < 0:
                raise FetchError(f"the headers are over the limit of {limits.HEADER_SIZE >> 10} kB", transient=False)
            line = raw.decode("latin-1").strip(" \t\r\n")
            if raw[0] in b" \t" and len(lines) > 1:
                lines[-1] += " " + line
            elif line:
                lines.append(line)
            if lines and not lines[0].startswith(("HTTP/", "ICY ")):
                raise FetchError("the server does not speak HTTP")

    def _head(self) -> tuple[str, list[tuple[str, str]]]:
        """Reads past any 1xx replies, sets the status, and returns the protocol's version and the headers."""
        room = limits.HEADER_SIZE
        while True:
            lines, room = self._head_lines(room)
            version, code, *_ = [*lines[0].split(None, 2), ""]
            if not (len(code) == 3 and code.isascii() and code.isdigit()):
                raise FetchError("the server sent a malformed status line")
            self.code = self.status = int(code)
            if self.status >= 200:
                fields = (line.partition(":") for line in lines[1:])
                return version, [(name.strip().lower(), value.strip(" \t")) for name, colon, value in fields if colon]

    def begin(self) -> None:
        version, fields = self._head()
        if version == "ICY":
            # An internet radio is known by its `icy-` headers, and one that answers with ICY may send none.
            fields.append(("icy-name", ""))
        if self.status in (204, 304):
            self.framing = Framing(length=0)
        else:
            announced = framing_of(fields)
            fields = with_length(fields, announced.length)
            self.framing = Framing(length=0) if self._is_head else announced
        current.fields = fields
        self.version = 11 if version == "HTTP/1.1" else 10
        self.chunked = False
        self.length = self.framing.length
        connection = ",".join(value for name, value in fields if name == "connection").lower()
        kept = "close" not in connection if self.version == 11 else "keep-alive" in connection
        self.will_close = not kept or (self.length is None and not self.framing.chunked)

    def pieces(self) -> Iterator[bytes]:
        """Yields the body as it arrives, without its chunks. Raises FetchError if it is cut short."""
        if self.framing.chunked:
            yield from unchunked(self.fp)
            return
        while piece := self.read1(PIECE):
            yield piece
        if self.length:
            raise FetchError(f"the body was cut short, {self.length} bytes before its end")


class _Connection(HTTPConnection):
    response_class = Response
    _peer = _method = ""

    def _new_conn(self) -> socket.socket:
        current.reused = False
        connection = current.sockets.connect(self.host.strip("[]"), self.port, is_proxy=current.proxied)
        self._peer = connection.getpeername()[0]
        return connection

    def _tunnel(self) -> None:
        # What we and the proxy say to each other is no part of the exchange with the site.
        exchange, current.exchange = current.exchange, None
        try:
            super()._tunnel()
        finally:
            current.exchange = exchange

    def request(self, method: str, url: str, body: Any = None, headers: Any = None, **options: Any) -> None:
        """Sends just these headers, all in one piece."""
        lines = [f"{method} {current.target} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        if _NOT_IN_TARGET.search(current.target):
            raise FetchError("the address has a character that cannot be sent", transient=False)
        for line in lines:
            if _UNSENDABLE.search(line):
                raise FetchError(
                    f"the header {line.partition(':')[0]!r} has a character that cannot be sent", transient=False
                )
        self._method = method
        self.send("\r\n".join([*lines, "", ""]).encode("latin-1") + (body or b""))

    def getresponse(self) -> urllib3.HTTPResponse:  # type: ignore[override]
        """The libraries see no headers, and so leave chunks and decoding to us."""
        response = Response(self.sock, method=self._method)
        try:
            response.begin()
        except BaseException:
            response.close()
            raise
        if response.will_close:
            # The socket stays open for as long as the response is.
            self.close()
        return urllib3.HTTPResponse(response, status=response.status, preload_content=False)

    def send(self, data: Any) -> None:
        super().send(data)
        current.peer = self._peer
        if current.exchange:
            current.exchange.sent(bytes(data))


class _SecureConnection(_Connection, HTTPSConnection):
    _duplicate: socket.socket | None = None
    is_unused = False

    @property
    def is_connected(self) -> bool:
        """urllib3 takes anything to read for a hangup, but a new connection has the server's session tickets."""
        was_unused, self.is_unused = self.is_unused, False
        return was_unused or super().is_connected

    def _new_conn(self) -> socket.socket:
        connection = super()._new_conn()
        # TLS moves the descriptor to a socket object that we see only after the handshake. A duplicate can cut that.
        self._duplicate = connection.dup()
        current.sockets.add(self._duplicate)
        return connection

    def connect(self) -> None:
        try:
            super().connect()
            secured: Any = self.sock
            # Through a proxy that itself speaks TLS, urllib3 wraps the socket once more.
            current.sockets.add(getattr(secured, "socket", secured))
        finally:
            if self._duplicate:
                self._duplicate.close()
        # Our TLS context has decided. Otherwise urllib3 would warn about each request under `TLS-Verify: off`.
        self.is_verified = True


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection

    def offer_http2(self) -> ssl.SSLSocket | None:
        """Connects, and returns the socket if the server chooses HTTP/2. Otherwise the pool keeps the connection."""
        connection: Any = self._get_conn()
        connection.close()
        connection.timeout = current.sockets.timeout
        usual, offer.protocols = offer.protocols, ("h2", *offer.protocols)
        try:
            if self.proxy:
                self._prepare_proxy(connection)
            else:
                connection.connect()
        except BaseException:
            connection.close()
            self._put_conn(None)
            raise
        finally:
            offer.protocols = usual
        secured: ssl.SSLSocket = connection.sock
        # The wrapper for TLS inside a proxy's TLS does not pass this question on.
        is_chosen = getattr(secured, "sslobj", secured).selected_alpn_protocol() == "h2"
        connection.is_unused = True
        self._put_conn(None if is_chosen else connection)
        return secured if is_chosen else None


POOLS = {"http": _Pool, "https": _SecurePool}
