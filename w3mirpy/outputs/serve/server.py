"""A read-only web server for a mirror, on loopback. It answers from the record, so no request ever names a file."""

import contextlib
import html
import io
import re
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import quote, quote_from_bytes, urlsplit

from w3mirpy.base.errors import MirrorError, OvertakenError
from w3mirpy.base.events import Observer, RequestServed
from w3mirpy.links import media
from w3mirpy.outputs.reader import open_mirror
from w3mirpy.outputs.serve.site import ServedSite
from w3mirpy.scope import urls
from w3mirpy.store.layout import LISTING
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import digest
from w3mirpy.store.tree import File

ADDRESS = "127.0.0.1"
_OWN_HOST = re.compile(r"(?i)(?:127\.0\.0\.1|localhost)(?::[0-9]+)?")
_RANGE = re.compile(r"(?i)bytes=([0-9]{0,18})-([0-9]{0,18})")
_PIECE = 1 << 18


class _Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: IO[bytes]
    size: int


def _message(status: int, text: str, link: str = "", **headers: str) -> _Answer:
    markup = html.escape(text)
    if link:
        markup += f' <a href="{html.escape(link)}">{html.escape(link)}</a>'
    data = f"<!doctype html><title>{status}</title><p>{markup}\n".encode(errors="replace")
    return _Answer(status, {"Content-Type": "text/html; charset=utf-8", **headers}, io.BytesIO(data), len(data))


def _document(site: ServedSite, resource: Resource) -> _Answer:
    headers = {"Content-Type": resource.response.type or media.BINARY}
    if resource.response.charset:
        headers["Content-Type"] += f"; charset={resource.response.charset}"
    if resource.response.filename not in ("", LISTING):
        headers["Content-Disposition"] = (
            f"inline; filename*=UTF-8''{quote(resource.response.filename, '', errors='replace')}"
        )
    data = site.relinked(resource)
    headers |= {"Accept-Ranges": "bytes", "ETag": f'"{resource.response.hash if data is None else digest(data)}"'}
    if data is None:
        return _Answer(200, headers, site.reader.open_original(resource), resource.response.size)
    return _Answer(200, headers, io.BytesIO(data), len(data))


def _file(site: ServedSite, file: File) -> _Answer:
    """With the type that it has from disk."""
    headers = {"Content-Type": media.by_extension(file.path) or media.BINARY}
    headers |= {"Accept-Ranges": "bytes", "ETag": f'"{file.hash}"'}
    return _Answer(200, headers, open(site.reader.location(file), "rb"), file.size)


def _answer(site: ServedSite, path: str, referer: str) -> _Answer:
    if (file := site.file_at(path)) and site.reader.store.tree.is_intact(file):
        return _file(site, file)
    if resource := site.lookup(path):
        if location := site.redirect(resource):
            return _message(resource.response.status, "Moved to", location, Location=location)
        if site.shows_files and not file and resource.response.type in media.PAGES:
            location = site.file_path_of(resource)
            return _message(302, "See", location, Location=location)
        try:
            return _document(site, resource)
        except LookupError:
            site.reader.store.check_not_overtaken()
            return _message(500, "The original is lost or was edited; run w3mir to fetch it again:", resource.url)
    plain, mark, query = path.partition("?")
    meant = [urls.origin(page) + path for page in site.addresses(referer) if site.find(page)]
    # A script of another host asks for paths of that host. Failing that, a folder may lack its slash.
    for url in (*meant, *site.addresses(f"{plain}/{mark}{query}")):
        location = site.path_of(url)
        if location != path and site.lookup(location) and not plain.endswith("//"):
            return _message(302, "See", location, Location=location)
    if plain == "/":
        return _message(302, "See", site.start, Location=site.start)
    return _message(404, "This is not in the mirror. Its address was", site.addresses(path)[0])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server_version, sys_version = "w3mir", ""
    disable_nagle_algorithm = True
    timeout = 120
    server: "Server"

    def do_GET(self) -> None:
        answer = self._decide()
        with answer.body:
            self._send(*self._narrowed(answer))

    do_HEAD = do_GET

    def _refuse(self) -> None:
        self.close_connection = True
        self._send(_message(405, "The mirror is read-only.", Allow="GET, HEAD"), 0)

    do_POST = do_PUT = do_DELETE = do_PATCH = do_OPTIONS = _refuse

    def _decide(self) -> _Answer:
        # Any web page can have its own name resolve to this address, and would then be able to read the mirror.
        if not _OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            return _message(403, f"This server answers only as {ADDRESS} or localhost.")
        # `self.path` has its leading slashes merged.
        path = quote_from_bytes(self.requestline.split()[1].encode("latin-1"), bytes(range(33, 127)))
        try:
            if not path.startswith("/"):
                raise ValueError(path)
            referer = urlsplit(self.headers.get("Referer", ""))._replace(scheme="", netloc="").geturl()
            # Opened for each request, so as to be in no update's way, and to show its result.
            with open_mirror(self.server.root, brief=True) as reader:
                return _answer(ServedSite(reader), path, referer if referer.startswith("/") else "/")
        except ValueError:
            return _message(400, "This address is malformed.")
        except OvertakenError:
            return _message(503, "An update is changing this document; try again in a moment.", Refresh="2")
        except MirrorError as error:
            self.server.observer.error(str(error))
            return _message(503, "The mirror cannot be read just now.")

    def _narrowed(self, answer: _Answer) -> tuple[_Answer, int]:
        """The answer as far as the request wants it, and where in the body that starts."""
        etag, size = answer.headers.get("ETag"), answer.size
        if etag and etag in self.headers.get("If-None-Match", ""):
            return answer._replace(status=304), 0
        wanted = _RANGE.fullmatch(self.headers.get("Range", "").strip())
        if not (etag and wanted and any(wanted.groups()) and self.headers.get("If-Range", etag) == etag):
            return answer, 0
        first, last = wanted.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            return answer._replace(status=416, headers={"Content-Range": f"bytes */{size}"}, size=0), 0
        headers = answer.headers | {"Content-Range": f"bytes {start}-{end - 1}/{size}"}
        return answer._replace(status=206, headers=headers, size=end - start), start

    def _send(self, answer: _Answer, start: int) -> None:
        self.send_response(answer.status)
        # Another mirror may be at this port tomorrow.
        for name, value in (answer.headers | {"Content-Length": str(answer.size), "Cache-Control": "no-cache"}).items():
            self.send_header(name, value)
        self.end_headers()
        left = 0 if self.command == "HEAD" or answer.status == 304 else answer.size
        answer.body.seek(start)
        while piece := answer.body.read(min(left, _PIECE)):
            self.wfile.write(piece)
            left -= len(piece)
        if left > 0:
            self.close_connection = True

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        self.server.observer.emit(RequestServed(self.requestline, int(code)))

    def log_message(self, format: str, *arguments: Any) -> None:
        """Only `log_request` speaks."""


class Server(socketserver.ThreadingTCPServer):
    """Serves the mirror at `root` once `serve_forever` is called. `url` is that of its start page."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 128

    def __init__(self, root: Path, port: int, observer: Observer) -> None:
        """Raises OSError if the port cannot be had."""
        self.root, self.observer = root, observer
        with open_mirror(root, brief=True) as reader:
            start = ServedSite(reader).start
        super().__init__((ADDRESS, port), _Handler)
        self.url = f"http://{ADDRESS}:{self.server_address[1]}{start}"

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Browsers hang up all the time, as when one skips ahead in a video.
        with contextlib.suppress(ConnectionError, TimeoutError):
            super().finish_request(request, client_address)
