"""Undoes compression a bounded piece at a time. Each decoder raises FetchError if its stream is damaged or cut."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from w3mirpy.net.reply import FetchError

_PIECE = 1 << 18
_GZIP = b"\x1f\x8b"
# zlib's `wbits` for each wrapping.
_GZIP_ONLY, _GZIP_OR_ZLIB, _BARE_DEFLATE = 31, 47, -15
_DAMAGED = "the compressed body is damaged"
_CUT = "the compressed body was cut short"


def names_in(headers: Iterable[str]) -> list[str]:
    """Returns the codings that some Content-Encoding or Transfer-Encoding headers list, in lower case."""
    items = ",".join(headers).lower().split(",")
    return [name for item in items for name in item.partition(";")[0].split()]


def _with_head(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """Returns at least the first `size` bytes, if there are so many, and the chunks again from their start."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= size:
            break
    return head, chain([head] if head else [], chunks)


def _is_zlib(head: bytes) -> bool:
    """A zlib header names method 8, and its two bytes make a multiple of 31."""
    return len(head) > 1 and (head[0] & 15) == 8 and int.from_bytes(head[:2]) % 31 == 0


def _inflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, chunks = _with_head(chunks, 2)
    wrapped = head.startswith(_GZIP) or _is_zlib(head)
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB if wrapped else _BARE_DEFLATE)
    try:
        for chunk in chunks:
            while chunk:
                if unpacker.eof:
                    if not _GZIP.startswith(chunk[:2]):
                        break
                    unpacker = zlib.decompressobj(_GZIP_ONLY)
                if piece := unpacker.decompress(chunk, _PIECE):
                    yield piece
                chunk = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
        if rest := unpacker.flush():
            yield rest
    except zlib.error:
        raise FetchError(_DAMAGED) from None
    if head and not unpacker.eof:
        raise FetchError(_CUT)


def _unzstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    import zstandard

    head, chunks = _with_head(chunks, 1)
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
        raise FetchError(_DAMAGED) from None
    if head and not unpacker.eof:
        raise FetchError(_CUT)


def _unbrotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    # We never ask for it, so few runs need it.
    import brotli  # type: ignore[import-untyped]

    head, chunks = _with_head(chunks, 1)
    unpacker = brotli.Decompressor()
    try:
        for chunk in chunks:
            piece = unpacker.process(chunk, output_buffer_limit=_PIECE)
            while piece:
                yield piece
                piece = b"" if unpacker.is_finished() else unpacker.process(b"", output_buffer_limit=_PIECE)
    except brotli.error:
        raise FetchError(_DAMAGED) from None
    if head and not unpacker.is_finished():
        raise FetchError(_CUT)


def gzip_file(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields a `.gz` file that is labelled as gzip-coded: as it is, unless the server really did compress it twice."""
    head, chunks = _with_head(chunks, 4096)
    try:
        twice = zlib.decompressobj(_GZIP_ONLY).decompress(head, 2) == _GZIP
    except zlib.error:
        twice = False
    yield from _inflate(chunks) if twice else chunks


DECODERS: dict[str, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
"""By the name of the coding. An empty stream decodes to nothing, as the body of a 304 must."""
