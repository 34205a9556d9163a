"""HTTP messages as they crossed the wire: where the head ends, what the body is, and which secrets to blank."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import IO

from w3mirpy.base import limits

_PIECE = 1 << 18
_BLANK = b"REDACTED"
_FIELD = re.compile(rb"(?m)^([^\s:]+)([ \t]*:[ \t]*)([^\r\n]*(?:\r*\n?(?<=[\r\n])[ \t][^\r\n]*|\r+[^\r\n]+)*)")
_CREDENTIALS = {"authorization", "proxy-authorization", "authentication-info", "proxy-authentication-info"}
_SECRET_PARTS = {
    "cookie": re.compile(rb"((?:^|;)[^=;]*=|(?:^|;)\s*)[^;]+"),
    "set-cookie": re.compile(rb"^([^=;]*=|)[^;]+"),
    "set-cookie2": re.compile(rb"^([^=;]*=|)[^;]+"),
}
# Servers repeat the value of a session cookie in addresses.
_SESSION = re.compile(rb"(?i)([?&;](?:(?:PHPSESSID|jsessionid|ASPSESSIONID\w*)=|sid=(?=[0-9a-f]{32}\b)))[^&;?#/>\s]+")


def redacted(head: bytes, also: Collection[str] = ()) -> tuple[bytes, list[str]]:
    """Returns the head with its secrets blanked, and the names of the fields that had one.

    `also` names more fields to blank.
    """
    names: dict[str, None] = {}

    def blank(field: re.Match[bytes]) -> bytes:
        name = field[1].decode("latin-1").lower()
        if name in _CREDENTIALS or name in also:
            value = _BLANK
        else:
            value = _SECRET_PARTS.get(name, _SESSION).sub(rb"\1" + _BLANK, field[3])
        if value != field[3]:
            names[re.sub(r"[^\w-]", "?", name, flags=re.ASCII)] = None
        return field[1] + field[2] + value

    return _FIELD.sub(blank, head), list(names)


def pieces(stream: IO[bytes], start: int) -> Iterator[bytes]:
    """Yields the stream's content from `start` on."""
    stream.seek(start)
    while piece := stream.read(_PIECE):
        yield piece


class Received:
    """All that a server sent in answer to one request. `status` is 0 if that has no whole final head."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.interim = self.head = b""
        self.status = 0
        stream.seek(0)
        while self.status < 200 and stream.tell() < limits.HEADER_SIZE:
            self.interim += self.head
            self.head = self._read_head(limits.HEADER_SIZE - stream.tell())
            line = re.match(rb"\s*(?:HTTP/\S*|ICY)\s+(\d{3})\s", self.head)
            self.status = int(line[1]) if line else 0
            if not line:
                break
        self._body_start = stream.tell()
        self.body_size = stream.seek(0, os.SEEK_END) - self._body_start

    def _read_head(self, room: int) -> bytes:
        head = bytearray()
        while line := self._stream.readline(room - len(head)):
            is_end = line.endswith(b"\n") and not line.strip(b"\r\n") and head.strip()
            head += line
            if is_end:
                return bytes(head)
        return b""

    @cached_property
    def _fields(self) -> dict[bytes, bytes]:
        return {name.lower(): value.strip() for name, _, value in _FIELD.findall(self.head)}

    def header(self, name: str) -> str:
        """Returns the value of the field with this lower-case name, or an empty text."""
        return self._fields.get(name.encode(), b"").decode("latin-1")

    @property
    def chunked(self) -> bool:
        return "chunked" in self.header("transfer-encoding").lower()

    def body(self) -> Iterator[bytes]:
        """Yields the body as it was sent, with its transfer coding."""
        return pieces(self._stream, self._body_start)

    def unchunked_body(self) -> Iterator[bytes]:
        """Yields the content of a chunked body."""
        self._stream.seek(self._body_start)
        while left := self._read_chunk_size():
            while piece := self._stream.read(min(left, _PIECE)):
                left -= len(piece)
                yield piece
            # A chunk may end with a bare line feed.
            self._stream.readline(2)

    def _read_chunk_size(self) -> int:
        line = re.match(rb"\s*([0-9A-Fa-f]+)", self._stream.readline(1 << 16))
        return int(line[1], 16) if line else 0
