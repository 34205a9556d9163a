"""Undoes content codings, a bounded piece at a time, and notices streams that were cut."""

import zlib
from collections.abc import Iterator
from itertools import chain

import zstandard

from w3mirpy.net.reply import FetchError, Reply

_PIECE = 1 << 18
_GZIP = b"\x1f\x8b"
_ARCHIVES = (".gz", ".tgz")


def _with_head(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= size:
            break
    return head, chain([head] if head else [], chunks)


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, chunks = _with_head(chunks, 2)
    wrapped = head.startswith(_GZIP) or (len(head) > 1 and head[0] & 15 == 8 and int.from_bytes(head[:2]) % 31 == 0)
    unpacker = zlib.decompressobj(47 if wrapped else -15)
    try:
        for chunk in chunks:
            while chunk:
                if unpacker.eof:
                    if not _GZIP.startswith(chunk[:2]):
                        break
                    unpacker = zlib.decompressobj(31)
                if piece := unpacker.decompress(chunk, _PIECE):
                    yield piece
                chunk = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
        if rest := unpacker.flush():
            yield rest
    except zlib.error:
        raise FetchError("the compressed body is damaged") from None
    if head and not unpacker.eof:
        raise FetchError("the compressed body was cut short")


def _unzstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = zstandard.ZstdDecompressor().decompressobj()
    try:
        for chunk in chunks:
            # This decoder cannot bound its output, so its input is bounded: 4 bytes give at most 128 kB.
            for start in range(0, len(chunk), 256):
                rest = chunk[start : start + 256]
                while rest:
                    if unpacker.eof:
                        unpacker = zstandard.ZstdDecompressor().decompressobj()
                    if piece := unpacker.decompress(rest):
                        yield piece
                    rest = unpacker.unused_data if unpacker.eof else b""
    except zstandard.ZstdError:
        raise FetchError("the compressed body is damaged") from None
    if not unpacker.eof:
        raise FetchError("the compressed body was cut short")


def _archive(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A `.gz` file labelled as gzip-coded is the file itself, unless the server really did compress it twice."""
    head, chunks = _with_head(chunks, 4096)
    try:
        twice = zlib.decompressobj(31).decompress(head, 2) == _GZIP
    except zlib.error:
        twice = False
    return _inflate(chunks) if twice else chunks


def codings(reply: Reply) -> list[str]:
    names = ",".join(reply.every("content-encoding")).lower().replace(",", " ").split()
    # Servers put charsets and "none" here too, and browsers pass over them.
    return [name for name in names if name not in ("identity", "none", "binary", "utf-8", "utf8", "8bit", "7bit")]


def decoded_body(reply: Reply, raw: Iterator[bytes] | None = None) -> Iterator[bytes]:
    chunks = reply.raw if raw is None else raw
    names = codings(reply)
    is_archive = reply.url.partition("?")[0].lower().endswith(_ARCHIVES) and "html" not in reply.header("content-type")
    for index, name in reversed(list(enumerate(names))):
        if name not in ("gzip", "x-gzip", "deflate", "zstd") or len(names) > 3:
            raise FetchError(f"the server used the coding '{name[:20]}', which was not asked for", transient=False)
        if name == "zstd":
            chunks = _unzstd(chunks)
        else:
            chunks = _archive(chunks) if is_archive and index == 0 and name != "deflate" else _inflate(chunks)
    return chunks


def read_at_most(reply: Reply, size: int) -> bytes:
    """The start of the body, a little over `size` if there is more. Closes the reply."""
    data = bytearray()
    try:
        for chunk in decoded_body(reply):
            data += chunk
            if len(data) > size:
                break
    finally:
        reply.close()
    return bytes(data)


def discard(reply: Reply) -> bytes:
    """Reads a short body that is of no use, to keep the connection, and returns what it got."""
    try:
        return read_at_most(reply, 1 << 16)
    except FetchError:
        return b""
