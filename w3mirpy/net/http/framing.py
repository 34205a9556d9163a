"""Where a reply's body ends, as RFC 9112 section 6 has it. A body whose end is in doubt is refused."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.net.codings import DECODERS, names_in
from w3mirpy.net.reply import FetchError

Fields = list[tuple[str, str]]

PIECE = 1 << 18
_LENGTH = re.compile(r"[0-9]{1,19}")
# Browsers take a bare line feed for a line's end, so some servers send one.
_CHUNK_START = re.compile(rb"[ \t]*([0-9A-Fa-f]{1,32})[ \t]*(?:;[^\n]*)?\r?\n")
_LINE_ENDS = (b"\r\n", b"\n")
_LONGEST_LINE = 1 << 16


class Framing(NamedTuple):
    """How one body is sent. With neither a length nor chunks, it ends when the connection closes."""

    length: int | None = None
    chunked: bool = False
    codings: tuple[str, ...] = ()
    """The transfer codings inside the chunks, in the order in which the server applied them."""


def framing_of(fields: Fields) -> Framing:
    """Returns the framing that a reply's headers announce. Raises FetchError if they contradict each other."""
    codings = names_in(value for name, value in fields if name == "transfer-encoding")
    codings = [name for name in codings if name != "identity"]
    if not codings:
        return Framing(length=_length(fields))
    chunked = codings[-1] == "chunked"
    # A proxy may repeat the header without chunking again.
    while codings and codings[-1] == "chunked":
        codings.pop()
    for name in codings:
        if name not in DECODERS or len(codings) > 1:
            raise FetchError(
                f"the server used the transfer coding '{name[:20]}', which was not asked for", transient=False
            )
    return Framing(chunked=chunked, codings=tuple(codings))


def _length(fields: Fields) -> int | None:
    texts = [text.strip() for name, value in fields if name == "content-length" for text in value.split(",")]
    lengths = {int(text) if _LENGTH.fullmatch(text) else None for text in texts if text}
    if len(lengths) > 1:
        raise FetchError("the server gave the body two different lengths", transient=False)
    return lengths.pop() if lengths else None


def with_length(fields: Fields, length: int | None) -> Fields:
    """Returns the headers with the one Content-Length that holds, or with none, so that nobody trusts another."""
    others = [field for field in fields if field[0] != "content-length"]
    return others if length is None else [*others, ("content-length", str(length))]


def unchunked(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """Yields a chunked body as it arrives, and reads past its trailer. Raises FetchError if it is cut or malformed."""
    while left := _chunk_size(stream):
        while left:
            piece = stream.read1(min(left, PIECE))
            if not piece:
                raise FetchError("the body was cut short")
            left -= len(piece)
            yield piece
        if stream.readline(2) not in _LINE_ENDS:
            raise FetchError("the body was cut short, or a chunk is not of the size that it says")
    room = limits.HEADER_SIZE
    while line := stream.readline(_LONGEST_LINE):
        if line in _LINE_ENDS:
            return
        room -= len(line)
        if room < 0:
            raise FetchError(f"the trailer is over the limit of {limits.HEADER_SIZE >> 10} kB", transient=False)


def _chunk_size(stream: io.BufferedIOBase) -> int:
    line = stream.readline(_LONGEST_LINE)
    start = _CHUNK_START.fullmatch(line)
    if start:
        return int(start[1], 16)
    if line.endswith(b"\n"):
        raise FetchError("the body was cut short by a malformed chunk")
    raise FetchError("the body was cut short")
