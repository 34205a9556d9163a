"""Records each HTTP exchange of a run in WARC files."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.version import __version__
from w3mirpy.config.settings import RobotRules, Settings
from w3mirpy.net.reply import Exchange, Request
from w3mirpy.outputs.warc import records
from w3mirpy.outputs.warc.folder import WarcFolder
from w3mirpy.outputs.warc.messages import Received, redacted
from w3mirpy.outputs.warc.records import Fields, record
from w3mirpy.store.warc_index import Original, WarcIndexError

_IN_MEMORY = 1 << 20
_CONDITIONS = ("If-None-Match", "If-Modified-Since")
_PROFILE = "http://netpreserve.org/warc/1.1/revisit/"
_REQUEST, _RESPONSE = ({"Content-Type": f"application/http; msgtype={kind}"} for kind in ("request", "response"))


def _without_secrets(head: bytes, also: frozenset[str] = frozenset()) -> tuple[Fields, bytes]:
    head, names = redacted(head, also)
    return {"W3mir-Redacted": ", ".join(names)}, head


def _revisit(original: Original, profile: str) -> Fields:
    return {
        "WARC-Profile": _PROFILE + profile,
        "WARC-Refers-To": original.record,
        "WARC-Refers-To-Target-URI": original.url,
        "WARC-Refers-To-Date": original.date,
        "WARC-Payload-Digest": original.digest,
    }


def _body_key(reply: Received, digest: str) -> bytes:
    """Equal for two replies if a replay may take the head of either and the body of the other."""
    content = records.measure(reply.unchunked_body())[0] if reply.chunked else digest
    parts = (content, reply.status, reply.chunked, reply.header("content-encoding"), reply.header("content-type"))
    transfer_coding = reply.header("transfer-encoding").lower()
    if transfer_coding not in ("", "chunked"):
        return hashlib.sha256(repr((*parts, transfer_coding)).encode()).digest()
    return hashlib.sha256(repr(parts).encode()).digest()


class Warc:
    """Writes exchanges to the folder that `WARC` names.

    It is safe to share between threads, and every method raises MirrorError if the folder cannot be written.
    """

    def __init__(self, settings: Settings) -> None:
        assert settings.warc
        self._path = settings.warc
        self._secret_fields = frozenset(name.lower() for name, _ in settings.request_headers)
        self._lock, self._closed = threading.Lock(), False
        info = {
            "software": f"w3mir/{__version__}",
            "format": "WARC File Format 1.1",
            "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
            "robots": "ignore" if settings.robot_rules is RobotRules.OFF else "obey",
            "description": "Credentials and cookie values read REDACTED; W3mir-Redacted names them in each record.",
        }
        with self._writing():
            self._folder = WarcFolder(self._path, info, settings.umask)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, WarcIndexError) as error:
            cause = getattr(error, "strerror", "") or error
            raise MirrorError(f"cannot write WARC files in {self._path}: {cause}") from None

    def _spool(self) -> IO[bytes]:
        return SpooledTemporaryFile(_IN_MEMORY, dir=str(self._path))

    def tap(self, request: Request) -> Exchange:
        """Returns what records this request and its reply.

        It makes the request unconditional, unless the folder has the version that a 304 would stand for.
        """
        known = None
        conditions = [request.headers.get(name, "") for name in _CONDITIONS]
        if any(conditions):
            with self._writing(), self._lock:
                known = self._folder.index.version(request.url, *conditions)
            if not known:
                request.headers = {name: value for name, value in request.headers.items() if name not in _CONDITIONS}
        return _Recording(self, request, known)

    def _write(self, exchange: "_Recording", whole: bool, address: str) -> None:
        url = exchange.request.url
        reply = Received(exchange.incoming)
        index = self._folder.index
        common = {"WARC-Date": exchange.date, "WARC-Target-URI": url, "WARC-IP-Address": address}
        own_id = records.new_id()
        key, new = b"", None
        redaction, head = _without_secrets(reply.head)
        main = common | {"WARC-Record-ID": own_id}
        # Replies that have no document of their own are metadata, or a replay would show them in its place.
        metadata, answer = reply.interim, None
        if reply.status == 304 or exchange.request.method == "HEAD":
            metadata += reply.head
            if reply.status == 304 and exchange.known:
                answer = record("revisit", main | _revisit(exchange.known, "server-not-modified"))
        elif reply.status >= 200:
            main |= _RESPONSE | redaction
            digest, _ = records.measure(reply.body())
            original = None
            if whole and reply.status != 206:
                key = _body_key(reply, digest if reply.body_size else digest + url)
                with self._lock:
                    original = index.original(key)
            if original and reply.body_size:
                answer = record("revisit", main | _revisit(original, "identical-payload-digest"), head)
            else:
                new = Original(own_id, url, exchange.date, digest)
                main |= {"WARC-Payload-Digest": digest, "WARC-Truncated": "" if whole else "unspecified"}
                answer = record("response", main, head, reply.body)
        tie = {"WARC-Concurrent-To": own_id}
        with self._spool() as packed:
            for piece in answer or ():
                packed.write(piece)
            redaction, head = _without_secrets(bytes(exchange.outgoing), self._secret_fields)
            identity = common | tie if answer else main
            packed.writelines(record("request", identity | _REQUEST | redaction, head))
            if metadata:
                redaction, head = _without_secrets(metadata)
                # pywb would replay this as the document if it had a target URI.
                packed.writelines(record("metadata", {"WARC-Date": exchange.date} | tie | _RESPONSE | redaction, head))
            with self._lock:
                if self._closed:
                    return
                place = self._folder.append(packed)
                if key and new:
                    index.add_original(key, *place, new)
                if key and reply.status == 200:
                    index.note_version(url, reply.header("etag"), reply.header("last-modified"), key)

    def close(self) -> None:
        """Ends the current file. An exchange that finishes later is not recorded."""
        with self._writing(), self._lock:
            if not self._closed:
                self._closed = True
                self._folder.close()


class _Recording:
    """One exchange under way. `known` is the earlier record that a 304 would stand for."""

    def __init__(self, warc: Warc, request: Request, known: Original | None) -> None:
        self._warc, self.request, self.known = warc, request, known
        self.date = records.now()
        self.outgoing = bytearray()
        self.incoming = warc._spool()

    def sent(self, data: bytes) -> None:
        self.outgoing += data

    def received(self, data: bytes) -> None:
        with self._warc._writing():
            self.incoming.write(data)

    def finish(self, *, whole: bool, address: str) -> None:
        with self._warc._writing(), self.incoming:
            if self.outgoing:
                self._warc._write(self, whole, address)
