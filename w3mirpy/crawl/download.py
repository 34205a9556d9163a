"""Takes in one body: in memory if it is small, else in a file that a later try or run can continue."""

import contextlib
import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from typing import IO

from w3mirpy import limits
from w3mirpy.crawl.job import StoppedError
from w3mirpy.crawl.meter import Meter
from w3mirpy.net.body import codings, decoded_body
from w3mirpy.net.reply import FetchError, RefusedError, Reply
from w3mirpy.store.objects import digest, discard, write_all
from w3mirpy.store.record import LIVE_STREAM, TOO_LARGE
from w3mirpy.text import human_size

HEAD_SIZE = 64 << 10
_CONTENT_RANGE = re.compile(r"bytes\s+(\d{1,19})-(\d{1,19})/(\d{1,19})")


class Partials:
    """The folder of downloads that were cut. Beside each lies the validator that it was begun under."""

    def __init__(self, state: str) -> None:
        self.folder = os.path.join(state, "partial")
        os.makedirs(self.folder, exist_ok=True)
        self.present = set(os.listdir(self.folder))

    @staticmethod
    def name(key: str) -> str:
        return digest(key.encode())[:32]

    def clear(self, spared_keys: Iterator[str]) -> None:
        if names := os.listdir(self.folder):
            spared = set(map(self.name, spared_keys))
            for name in names:
                if name.partition(".")[0] not in spared:
                    discard(os.path.join(self.folder, name))


def _validator(reply: Reply) -> str:
    etag = reply.header("etag")
    return etag if etag and not etag.startswith("W/") else reply.header("last-modified")


class Download:
    def __init__(self, partials: Partials, key: str, meter: Meter, largest: int) -> None:
        self._partials, self._meter, self._largest = partials, meter, largest
        self._name = partials.name(key)
        self._path = f"{partials.folder}/{self._name}"
        self._validator, self._total, self.size = "", None, 0
        self.head = b""
        if self._name in partials.present:
            with contextlib.suppress(OSError, ValueError), open(self._path + ".json") as note:
                self._validator, self._total = json.load(note)
                self.size = os.path.getsize(self._path)

    @property
    def kept(self) -> int:
        """How many bytes a next try need not fetch."""
        return self.size if self._validator else 0

    def headers(self) -> dict[str, str]:
        if not self.kept:
            return {}
        return {"Range": f"bytes={self.size}-", "If-Range": self._validator, "Accept-Encoding": "identity"}

    def forget(self) -> None:
        self._validator, self.size = "", 0
        if self._name in self._partials.present:
            discard(self._path + ".json")
            discard(self._path)

    def _check_continuation(self, reply: Reply) -> None:
        span = _CONTENT_RANGE.fullmatch(reply.header("content-range"))
        first, last, total = map(int, span.groups()) if span else (-1, -1, -1)
        same = _validator(reply) in ("", self._validator) and self._total in (None, total) and not codings(reply)
        if not (first == self.kept and last + 1 == total and same):
            self.forget()
            raise FetchError("the server sent another part of the file than was asked for")
        self._total = total

    def _check_size(self, size: int) -> None:
        if size > self._largest:
            self.forget()
            raise RefusedError(TOO_LARGE, f"it is over {human_size(self._largest)} (Max-File-Size)")

    def _metered(self, reply: Reply) -> Iterator[bytes]:
        for chunk in reply.raw:
            self._meter.add(len(chunk))
            yield chunk

    def _spill(self, reply: Reply) -> IO[bytes]:
        self._partials.present.add(self._name)
        file = open(self._path, "wb", buffering=0)  # noqa: SIM115 - `take` closes it
        self._validator, self._total = "" if codings(reply) else _validator(reply), reply.length
        with open(self._path + ".json", "w") as note:
            json.dump([self._validator, self._total], note)
        return file

    def take(self, reply: Reply, inspect: Callable[[bytes], None], patience: float | None) -> tuple[bytes | str, str]:
        """The body, or the path of a file that holds it, and its hash.

        `inspect` gets its start, and may raise. A body still flowing after `patience` seconds is a live stream.
        """
        hasher, pieces, began = hashlib.sha256(), [], time.monotonic()
        with contextlib.ExitStack() as stack:
            file: IO[bytes] | None = None
            if reply.status == 206:
                self._check_continuation(reply)
                file = stack.enter_context(open(self._path, "a+b", buffering=0))
                file.seek(0)
                while chunk := file.read(1 << 20):
                    hasher.update(chunk)
                    self.head = self.head or chunk[:HEAD_SIZE]
            else:
                self.forget()
            self._check_size(self.size + (reply.length or 0))
            can_resume = reply.status == 206 or "bytes" in reply.header("accept-ranges")
            inspected = False
            for chunk in decoded_body(reply, self._metered(reply)):
                self._check_size(self.size + len(chunk))
                if patience and (time.monotonic() - began > patience or self.size > limits.STREAM_SIZE):
                    raise RefusedError(LIVE_STREAM, "it has no length or date, and did not end")
                if not inspected:
                    self.head += chunk[: HEAD_SIZE - len(self.head)]
                    if inspected := len(self.head) == HEAD_SIZE:
                        inspect(self.head)
                hasher.update(chunk)
                pieces.append(chunk)
                if not file and max(self.size + len(chunk), reply.length or 0) > limits.RESUMABLE_SIZE:
                    file = stack.enter_context(self._spill(reply))
                if file:
                    write_all(file, b"".join(pieces))
                    pieces.clear()
                self.size += len(chunk)
                unfinished = self.size != self._total
                if self._meter.abandoned.is_set() or (self.kept and can_resume and unfinished and self._meter.spent):
                    raise StoppedError
        if reply.status == 206 and self.size != self._total:
            raise FetchError("the body was cut short")
        if not inspected:
            inspect(self.head)
        if file:
            discard(self._path + ".json")
        return self._path if file else b"".join(pieces), hasher.hexdigest()
