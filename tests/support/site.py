"""A real web server on loopback whose answers a test writes, down to the bytes if need be."""

import contextlib
import hashlib
import re
import socket
import struct
import sys
import threading
import time
import zlib
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.http2 import Gateway, Stream

TYPES = {
    **dict.fromkeys(("html", "htm", "php"), "text/html"),
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "xml": "application/xml",
    "txt": "text/plain",
    "svg": "image/svg+xml",
    "png": "image/png",
    "gif": "image/gif",
    "pdf": "application/pdf",
    "gz": "application/gzip",
    "bin": "application/octet-stream",
    "mp4": "video/mp4",
}


@dataclass
class Answer:
    """`type` None goes by the extension, and "" sends none. A header whose value is None is left out."""

    body: str | bytes = b""
    status: int = 200
    type: str | None = None
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None


@dataclass
class Asked:
    method: str
    path: str
    headers: Message
    body: bytes
    connection: socket.socket
    site: "Site"
    stream: Stream | None = None
    """Its stream, if it came over HTTP/2."""
    at: float = field(default_factory=time.monotonic)
    status: int = 0
    sent: int = 0


def redirect(location, status=301):
    return Answer(status=status, headers={"Location": location})


def page(*links, text="", head=""):
    """A page with a link to each of `links`. One that starts with `<` is markup."""
    body = "".join(link if link.startswith("<") else f'<a href="{link}">{link}</a>\n' for link in links)
    return f"<!doctype html><html><head><title>Page</title>{head}</head><body><p>{text}</p>{body}</body></html>"


def picture(red=0, green=0, blue=0, size=16):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    pixels = zlib.compress((b"\0" + bytes((red, green, blue)) * size) * size)
    header = b"IHDR" + struct.pack(">II5B", size, size, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + pixels, b"IEND")))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.requestline.split(" ")[1], self.headers, body, self.connection, site)
        asked.stream = self.client_address if isinstance(self.client_address, Stream) else None
        site.log.append(asked)
        answer = site.routes.get(asked.path, site.routes.get(unquote(asked.path), site.otherwise))
        answer = answer(asked) if callable(answer) else answer
        if answer is None:
            self.close_connection = True
        else:
            self._send(asked, answer if isinstance(answer, Answer) else Answer(answer))

    do_HEAD = do_POST = do_GET

    def _send(self, asked, answer):
        body, status = answer.body, answer.status
        body = body.replace("$SITE", self.server.site.url).encode() if isinstance(body, str) else body
        kind = answer.type
        if kind is None:
            kind = TYPES.get(asked.path.partition("?")[0].rpartition(".")[2].lower(), "text/html")
        headers = {"Content-Type": kind or None}
        if status == 200:
            headers |= {"ETag": f'"{hashlib.sha1(body).hexdigest()[:16]}"', "Accept-Ranges": "bytes"}
        headers |= answer.headers
        etag, date = headers.get("ETag"), headers.get("Last-Modified")
        wanted = re.fullmatch(r"bytes=(\d+)-", asked.headers.get("Range", ""))
        if status == 200 and "If-None-Match" in asked.headers:
            status = 304 if asked.headers["If-None-Match"] == etag else 200
        elif status == 200 and date and asked.headers["If-Modified-Since"] == date:
            status = 304
        if status == 200 and wanted and headers["Accept-Ranges"] and asked.headers["If-Range"] in (etag, date):
            headers["Content-Range"] = f"bytes {wanted[1]}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[int(wanted[1]) :]
        headers.setdefault("Content-Length", None if status == 304 else len(body))
        body = b"" if status == 304 or asked.method == "HEAD" else body[: answer.cut_after]
        asked.status, asked.sent = status, len(body)
        lines = [f"HTTP/1.1 {status} Status", *(f"{k}: {v}" for k, v in headers.items() if v is not None), "", ""]
        self.wfile.write("\r\n".join(lines).replace("$SITE", self.server.site.url).encode("latin-1") + body)
        self.close_connection = answer.cut_after is not None or (headers["Content-Length"] is None and status != 304)

    def log_message(self, *arguments):
        pass


class _StreamHandler(_Handler):
    disable_nagle_algorithm = False
    handle = _Handler.handle_one_request


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def process_request(self, request, address):
        self.site.connections.append(request)
        super().process_request(request, address)

    def finish_request(self, request, address):
        if self.site.http2:
            request.do_handshake()
            if request.selected_alpn_protocol() == "h2":
                return Gateway(request, self.site.http2, self._answer_stream).run()
        return super().finish_request(request, address)

    def _answer_stream(self, connection, stream):
        with connection, contextlib.suppress(OSError):
            _StreamHandler(connection, stream, self)

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


class Site:
    """`routes` maps a request target to text, bytes, an Answer, or a function from Asked to one of those.

    A function that returns None has written to `asked.connection` itself. `$SITE` in text stands for `url`.
    With `tls` and `http2`, which is an `Http2`, it offers that protocol too.
    """

    def __init__(self, routes=None, host="127.0.0.1", port=0, tls=None, http2=None):
        self.routes = dict(routes or {})
        self.otherwise = Answer("no such page", 404, "text/plain")
        self.log, self.connections = [], []
        self._server = _Server((host, port), _Handler)
        self._server.site, self.port = self, self._server.server_port
        self.http2 = http2
        if http2:
            tls.set_alpn_protocols(["h2", "http/1.1"])
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"http{'s' * bool(tls)}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self):
        """The targets that were requested, robots.txt aside."""
        return [each.path for each in self.log if each.path != "/robots.txt"]

    def bodies(self):
        """The targets that were answered with a document's body."""
        return [each.path for each in self.log if each.status in (200, 206) and each.sent]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
