"""FTP, answered in HTTP's terms, so that the rest of the program knows one protocol."""

import ftplib
import mimetypes
import posixpath
import re
import socket
import threading
from collections.abc import Iterator
from datetime import datetime
from email.utils import format_datetime
from functools import lru_cache
from urllib.parse import unquote

from w3mirpy.config.settings import Settings
from w3mirpy.net.auth.keyring import Keyring
from w3mirpy.net.ftp.listing import Item, Loops, as_page, list_folder, parse_date
from w3mirpy.net.ftp.session import FAILURES, Pool, Session
from w3mirpy.net.guard import Guard
from w3mirpy.net.reply import FetchError, Reply, Request, Tap
from w3mirpy.net.sockets import Sockets
from w3mirpy.scope import urls

_TYPES = mimetypes.MimeTypes()


class _Download:
    """A transfer under way. It holds its session until it is closed."""

    def __init__(self, pool: Pool, session: Session, data: socket.socket, length: int | None) -> None:
        self._pool = pool
        self._session = session
        self._data = data
        self._length = length
        self._usable = self._closed = False

    def chunks(self) -> Iterator[bytes]:
        received, ended = 0, False
        try:
            for chunk in self._session.receive(self._data):
                received += len(chunk)
                yield chunk
            ended = True
            self._session.finish_transfer()
            self._usable = True
        except FAILURES as error:
            # Routers drop a control connection that was idle through a long transfer. The file is whole all the same.
            if not ended or received != self._length:
                raise _explained(error) from None
        if self._length not in (None, received):
            raise FetchError(f"the FTP server sent {received} bytes, having announced {self._length}")

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._data.close()
            self._pool.give_back(self._session, usable=self._usable)


class FtpTransport:
    """The `Transport` for FTP. It logs in by itself, and shows nothing to a tap."""

    def __init__(self, settings: Settings, guard: Guard, keyring: Keyring) -> None:
        self._connections = settings.connections_a_host
        self._sockets = Sockets(guard, settings.timeout)
        self._keyring = keyring
        self._pools: dict[str, Pool] = {}
        self._loops = Loops()
        self._lock = threading.Lock()

    def _pool(self, url: str) -> Pool:
        def connect() -> Session:
            return Session(self._sockets, *urls.host_and_port(url), self._keyring.credential(url))

        with self._lock:
            return self._pools.setdefault(urls.origin(url), Pool(connect))

    def send(self, request: Request, tap: Tap | None) -> Reply:
        path = unquote(re.sub(";type=[aid]$", "", urls.split(request.url)[2]), "latin-1")
        if re.search("[\r\n\0]", path):
            return Reply(request.url, 400)
        pool = self._pool(request.url)
        while True:
            reused = False
            try:
                session, reused = pool.take()
                return self._answer(pool, session, request, path)
            except FAILURES as error:
                # That the server has closed a kept session is no failure.
                if not reused or isinstance(error, TimeoutError):
                    raise _explained(error) from None

    def _answer(self, pool: Pool, session: Session, request: Request, shown: str) -> Reply:
        # A URL's path starts at the login's home folder, and at the root if it starts with %2F.
        path = posixpath.join(session.home, shown[1:])
        try:
            if shown.endswith("/"):
                reply, data = self._folder(session, request.url, path, shown), None
            else:
                reply, data = _file(session, request, path)
        except BaseException:
            pool.give_back(session, usable=False)
            raise
        if data:
            download = _Download(pool, session, data, reply.length)
            reply.raw, reply.close = download.chunks(), download.close
        else:
            pool.give_back(session, usable=True)
        if request.method == "HEAD":
            reply.raw = iter(())
        return reply

    def _folder(self, session: Session, url: str, path: str, shown: str) -> Reply:
        items = list_folder(session, path or ".")
        if items is None:
            return _refusal(session, url, path)
        if ancestor := self._loops.ancestor_repeated(urls.folder(url), items):
            return Reply(url, 301, [("location", ancestor)])
        page = as_page(shown, items)
        fields = [("content-type", "text/html; charset=utf-8"), ("content-length", str(len(page)))]
        return Reply(url, 200, [*fields, ("x-w3mir-listing", "1")], iter([page]))

    def requests_at_once(self, origin: str) -> int:
        return self._connections

    def abort(self) -> None:
        self._sockets.abort()
        for pool in list(self._pools.values()):
            pool.abort()

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()
        _items_by_name.cache_clear()


def _file(session: Session, request: Request, path: str) -> tuple[Reply, socket.socket | None]:
    url = request.url
    to_folder = Reply(url, 301, [("location", url.partition("?")[0] + "/")])
    said = re.fullmatch(r"\s*([0-9]{1,19})\s*", session.ask("SIZE", path) or "")
    if not said and session.ask("CWD", path) is not None:
        return to_folder, None
    size = int(said[1]) if said else None
    date = parse_date(session.ask("MDTM", path) or "")
    listed = None if said and date else _listed(session, path)
    if listed and listed.kind == "-":
        if size is None:
            size = listed.size
        date = date or listed.date
    fields = _validators(size, date) | {"content-type": _media_type(path)}
    length = {"content-length": str(size)} if size is not None else {}
    if "etag" in fields and request.headers.get("If-None-Match") == fields["etag"]:
        return Reply(url, 304, [*fields.items()]), None
    if request.method == "HEAD":
        return Reply(url, 200 if said or listed else 404, [*(fields | length).items()]), None
    wanted = re.fullmatch(r"bytes=(\d+)-", request.headers.get("Range", ""))
    same = "etag" in fields and request.headers.get("If-Range") in (fields["etag"], fields["last-modified"])
    offset = int(wanted[1]) if wanted and same else 0
    if size and 0 < offset < size and (data := session.transfer("RETR", path, offset)):
        part = {"content-length": str(size - offset), "content-range": f"bytes {offset}-{size - 1}/{size}"}
        return Reply(url, 206, [*(fields | part).items()]), data
    if offset:
        session.ask("REST", "0")
    if data := session.transfer("RETR", path):
        return Reply(url, 200, [*(fields | length).items()]), data
    if session.ask("CWD", path) is not None:
        return to_folder, None
    return _refusal(session, url, path), None


def _validators(size: int | None, date: datetime | None) -> dict[str, str]:
    if size is None or date is None:
        return {}
    etag = f'"{size}-{date:%Y%m%d%H%M%S}"'
    return {"etag": etag, "last-modified": format_datetime(date, usegmt=True), "accept-ranges": "bytes"}


def _media_type(path: str) -> str:
    extension = posixpath.splitext(path)[1].lower()
    return _TYPES.types_map[True].get(extension, "application/octet-stream")


@lru_cache(16)
def _items_by_name(session: Session, folder: str) -> dict[str, Item] | None:
    items = list_folder(session, folder or ".")
    return None if items is None else {item.name: item for item in items}


def _listed(session: Session, path: str) -> Item | None:
    folder, name = posixpath.split(path.rstrip("/"))
    return (_items_by_name(session, folder) or {}).get(name)


def _refusal(session: Session, url: str, path: str) -> Reply:
    """FTP has one code for missing and forbidden. Only what is missing may be removed, so the listing decides."""
    while path := path.rstrip("/"):
        parent = posixpath.dirname(path)
        items = _items_by_name(session, parent)
        if items is not None:
            item = items.get(posixpath.basename(path))
            return Reply(url, 403 if item and item.kind != "l" else 404)
        path = parent
    return Reply(url, 403)


def _explained(error: Exception) -> FetchError:
    if isinstance(error, TimeoutError):
        return FetchError("timed out: the FTP server is silent", unreachable=True)
    if isinstance(error, ftplib.Error):
        return FetchError(f"the FTP server says: {str(error)[:200]}")
    return FetchError("the FTP server closed the connection")
