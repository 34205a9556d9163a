"""Takes in one body: in memory if it is small, else in a file that a later try or run can continue."""

import contextlib
import hashlib
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.stop import StoppedError
from w3mirpy.base.text import human_size
from w3mirpy.base.transfers import Transfer
from w3mirpy.crawl.fetch.meter import Meter
from w3mirpy.links import media
from w3mirpy.net.body import codings, decoded_body
from w3mirpy.net.reply import FetchError, RefusedError, Reply
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.objects import write_all
from w3mirpy.store.partials import Partials

HEAD_SIZE = 64 << 10
_CONTENT_RANGE = re.compile(r"bytes\s+(\d{1,19})-(\d{1,19})/(\d{1,19})")


def _validator(reply: Reply) -> str:
    etag = reply.header("etag")
    return etag if etag and not etag.startswith("W/") else reply.header("last-modified")


class Body(NamedTuple):
    content: bytes | Path
    """The bytes, or the file that holds them."""
    hash: str


class _Range(NamedTuple):
    first: int
    end: int
    """One past the last byte."""
    total: int


def _range_of(reply: Reply) -> _Range | None:
    match = _CONTENT_RANGE.fullmatch(reply.header("content-range"))
    return _Range(int(match[1]), int(match[2]) + 1, int(match[3])) if match else None


def is_whole_file(reply: Reply) -> bool:
    """Whether a 206 holds all of the file, as some servers send unasked."""
    part = _range_of(reply)
    return part is not None and part.first == 0 and part.end == part.total


class Download:
    """One body, in one reply or several. It continues what an earlier try has left on disk, if the server agrees."""

    def __init__(self, partials: Partials, key: str, meter: Meter, largest: int, transfer: Transfer) -> None:
        self._partials, self._key, self._meter, self._largest = partials, key, meter, largest
        self._validator, self._total, self.size = partials.find(key)
        self._transfer = transfer
        self._hasher, self._hashed = hashlib.sha256(), 0
        self._head = b""
        self._open_file = contextlib.ExitStack()

    @property
    def kept(self) -> int:
        """How many bytes a next try need not fetch."""
        return self.size if self._validator else 0

    def headers(self) -> dict[str, str]:
        """What asks for the rest. Empty if there is nothing to continue."""
        if not self.kept:
            return {}
        return {"Range": f"bytes={self.size}-", "If-Range": self._validator, "Accept-Encoding": "identity"}

    def forget(self) -> None:
        self._validator, self.size = "", 0
        self._hasher, self._hashed, self._head = hashlib.sha256(), 0, b""
        # Windows deletes no file that is open.
        self._open_file.close()
        self._partials.forget(self._key)

    def _continuation(self, reply: Reply) -> _Range:
        """The part that a 206 holds, which may be less than was asked for."""
        part = _range_of(reply)
        is_same_file = _validator(reply) in ("", self._validator) and not codings(reply)
        if not (part and is_same_file and self._total in (None, part.total) and part.first == self.kept < part.end):
            self.forget()
            raise FetchError("the server sent another part of the file than was asked for")
        self._total = part.total
        return part

    def _check_size(self, size: int) -> None:
        if size > self._largest:
            self.forget()
            raise RefusedError(Reason.TOO_LARGE, f"it is over {human_size(self._largest)} (Max-File-Size)")

    def _metered(self, reply: Reply) -> Iterator[bytes]:
        transfer = self._transfer
        transfer.media_type = media.declared(reply.header("content-type"))[0]
        transfer.received = self.size
        transfer.size = None if reply.length is None else self.size + reply.length
        for chunk in reply.raw:
            transfer.skip.check()
            transfer.received += len(chunk)
            self._meter.add(len(chunk))
            yield chunk

    def _spill(self, reply: Reply) -> IO[bytes]:
        # Ranges count the bytes on the wire, so a body that was coded there cannot be continued.
        self._validator = "" if codings(reply) else _validator(reply)
        self._total = reply.length
        return self._partials.begin(self._key, self._validator, self._total)

    def _absorb(self, chunk: bytes) -> None:
        self._hasher.update(chunk)
        self._hashed += len(chunk)
        if len(self._head) < HEAD_SIZE:
            self._head += chunk[: HEAD_SIZE - len(self._head)]

    def _reopen(self) -> IO[bytes]:
        """Opens what earlier tries have left, and reads what this one has not seen of it."""
        file = self._partials.reopen(self._key)
        file.seek(self._hashed)
        while chunk := file.read(1 << 20):
            self._absorb(chunk)
        return file

    def take(self, reply: Reply, inspect: Callable[[bytes], None], patience: float | None) -> Body | None:
        """Returns the body, or None if the server has sent only a part and the rest must be asked for.

        `inspect` gets its start, and may raise. A body still flowing after `patience` seconds is a live stream.
        """
        chunks, pieces, began = decoded_body(reply, self._metered(reply)), [], time.monotonic()
        with self._open_file as stack:
            file, part = None, None
            if reply.status == 206 and self.kept:
                part = self._continuation(reply)
                file = stack.enter_context(self._reopen())
            else:
                self.forget()
            self._check_size(part.total if part else reply.length or 0)
            can_resume = reply.status == 206 or "bytes" in reply.header("accept-ranges")
            is_inspected = False
            for chunk in chunks:
                self._check_size(self.size + len(chunk))
                if patience and (time.monotonic() - began > patience or self.size > limits.STREAM_SIZE):
                    raise RefusedError(Reason.LIVE_STREAM, "it has no length or date, and did not end")
                self._absorb(chunk)
                if not is_inspected and len(self._head) == HEAD_SIZE:
                    is_inspected = True
                    inspect(self._head)
                pieces.append(chunk)
                if not file and max(self.size + len(chunk), reply.length or 0) > limits.RESUMABLE_SIZE:
                    file = stack.enter_context(self._spill(reply))
                if file:
                    write_all(file, b"".join(pieces))
                    pieces.clear()
                self.size += len(chunk)
                can_wait = self.kept and can_resume and self.size != self._total
                if self._meter.abandoned.is_set() or (can_wait and self._meter.exhausted()):
                    raise StoppedError
        if part and self.size > part.end:
            self.forget()
            raise FetchError("the server sent more of the file than it announced")
        if part and self.size < part.end:
            raise FetchError("the body was cut short")
        if part and self.size < part.total:
            return None
        if not is_inspected:
            inspect(self._head)
        return Body(self._partials.finish(self._key) if file else b"".join(pieces), self._hasher.hexdigest())
