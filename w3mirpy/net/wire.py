"""Our connection classes for urllib3.

They send URLs verbatim, skip 1xx replies, survive malformed headers, cut endless trickles, connect through the
guard, and show the bytes on the wire to a tap. The libraries' own classes do none of these.
"""

import http.client
import io
import socket
import threading
import time
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from w3mirpy import limits
from w3mirpy.net.guard import Guard
from w3mirpy.net.reply import Exchange, FetchError


class Current(threading.local):
    """The request that this thread is making. The libraries have no way to pass it down."""

    guard: Guard
    target = "/"
    timeout = 30.0
    proxied = False
    reused = False
    peer = ""
    exchange: Exchange | None = None
    fields: list[tuple[str, str]]


current = Current()


class Watch:
    """Notices a peer that sends just enough never to time out."""

    def __init__(self, timeout: float) -> None:
        self._window, self._waited, self._received = 2 * timeout, 0.0, 0

    def note(self, seconds: float, size: int) -> None:
        self._waited += seconds
        self._received += size
        if self._waited > self._window:
            if size and self._received < self._waited * limits.SLOWEST_BYTES_A_SECOND:
                raise FetchError(f"the reply trickles: {self._received} bytes in {self._waited:.0f} s")
            self._waited, self._received = 0, 0


class _Reader(io.RawIOBase):
    def __init__(self, source: Any, exchange: Exchange | None) -> None:
        self._source, self._exchange, self._watch = source, exchange, Watch(current.timeout)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        began = time.monotonic()
        size: int = self._source.readinto(buffer)
        self._watch.note(time.monotonic() - began, size)
        if self._exchange and size:
            self._exchange.received(bytes(buffer[:size]))
        return size

    def close(self) -> None:
        self._source.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, debuglevel: int = 0, method: str | None = None) -> None:
        super().__init__(sock, debuglevel, method)
        self._is_head = method == "HEAD"
        self.fp = io.BufferedReader(_Reader(self.fp.detach(), None if method == "CONNECT" else current.exchange), 65536)

    def _head(self) -> tuple[str, list[tuple[str, str]]]:
        room = limits.HEADER_SIZE
        while True:
            lines: list[str] = []
            while (raw := self.fp.readline(room + 1)).strip(b"\r\n") or (raw and not lines):
                room -= len(raw)
                if room < 0:
                    raise FetchError(
                        f"the headers are over the limit of {limits.HEADER_SIZE >> 10} kB", transient=False
                    )
                line = raw.decode("latin-1").strip(" \t\r\n")
                if raw[0] in b" \t" and len(lines) > 1:
                    lines[-1] += " " + line
                elif line:
                    lines.append(line)
                if lines and not lines[0].startswith(("HTTP/", "ICY ")):
                    raise FetchError("the server does not speak HTTP")
            if not raw:
                raise http.client.RemoteDisconnected("the server closed the connection without a whole reply")
            version, code, *_ = [*lines[0].split(None, 2), ""]
            if not (len(code) == 3 and code.isascii() and code.isdigit()):
                raise FetchError("the server sent a malformed status line")
            self.code = self.status = int(code)
            if self.status >= 200:
                fields = (line.partition(":") for line in lines[1:])
                return version, [(name.strip().lower(), value.strip(" \t")) for name, colon, value in fields if colon]

    def begin(self) -> None:
        version, fields = self._head()
        current.fields = [*fields, ("icy-name", "")] if version == "ICY" else fields
        headers = dict(fields)
        self.reason, self.version = "", 11 if version == "HTTP/1.1" else 10
        # The libraries see no headers, and so leave framing and decoding to us.
        self.headers = self.msg = http.client.HTTPMessage()
        bodiless = self._is_head or self.status in (204, 304)
        self.chunked, self.chunk_left = not bodiless and "chunked" in headers.get("transfer-encoding", "").lower(), None
        length = headers.get("content-length", "").partition(",")[0].strip()
        known = length.isascii() and length.isdigit() and len(length) < 20 and not self.chunked
        self.length = 0 if bodiless else int(length) if known else None
        connection = headers.get("connection", "").lower()
        kept = "close" not in connection if self.version == 11 else "keep-alive" in connection
        self.will_close = not kept or (self.length is None and not self.chunked)


class _Connection(HTTPConnection):
    response_class = _Response
    _tunnelling = False
    _peer = ""

    def _new_conn(self) -> socket.socket:
        current.reused = False
        connection = current.guard.connect(self.host.strip("[]"), self.port, current.timeout, is_proxy=current.proxied)
        self._peer = connection.getpeername()[0]
        return connection

    def _tunnel(self) -> None:
        self._tunnelling = True
        try:
            super()._tunnel()
        finally:
            self._tunnelling = False

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        super().putrequest(method, current.target, skip_host, skip_accept_encoding)

    def send(self, data: Any) -> None:
        super().send(data)
        current.peer = self._peer
        if current.exchange and not self._tunnelling:
            current.exchange.sent(bytes(data))


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOLS = {"http": _Pool, "https": _SecurePool}
