"""The WARC 1.1 file format: one record to one gzip member."""

import hashlib
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import IO

Fields = dict[str, str]
Body = Callable[[], Iterable[bytes]]

_GZIP = 31
_LEVEL = 2
_PIECE = 1 << 16


def new_id() -> str:
    """Returns a new value for WARC-Record-ID."""
    return f"<urn:uuid:{uuid.uuid4()}>"


def now() -> str:
    """Returns the present moment as a WARC-Date."""
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def measure(pieces: Iterable[bytes]) -> tuple[str, int]:
    """Returns the digest of the pieces, labelled with its algorithm, and their size."""
    digest, size = hashlib.sha256(), 0
    for piece in pieces:
        digest.update(piece)
        size += len(piece)
    return f"sha256:{digest.hexdigest()}", size


def field_lines(fields: Fields) -> bytes:
    """Returns the fields as header lines, each on one line. Empty fields are left out."""
    lines = (f"{name}: {' '.join(value.split())}\r\n" for name, value in fields.items() if value)
    return "".join(lines).encode(errors="replace")


def _level(body: Body) -> int:
    """Pictures, films and archives are stored as they are: deflating them is slow and gains nothing."""
    sample = next(iter(body()), b"")[-8192:]
    return _LEVEL if len(zlib.compress(sample, 1)) < 0.95 * len(sample) else 0


def record(kind: str, fields: Fields, head: bytes = b"", body: Body = tuple) -> Iterator[bytes]:
    """Yields the compressed record of `head` and `body`. `body` is called more than once."""
    digest, size = measure(chain([head], body()))
    fields = {"WARC-Type": kind, "WARC-Record-ID": new_id(), **fields}
    fields |= {"WARC-Block-Digest": digest, "Content-Length": str(size)}
    packer = zlib.compressobj(_level(body) if size > _PIECE else _LEVEL, wbits=_GZIP)
    yield from map(packer.compress, chain([b"WARC/1.1\r\n", field_lines(fields), b"\r\n", head], body(), [b"\r\n\r\n"]))
    yield packer.flush()


def end_of_whole_records(stream: IO[bytes]) -> int:
    """Returns the offset at which the last undamaged record of a WARC file ends."""
    whole, unpacker = 0, zlib.decompressobj(_GZIP)
    while data := stream.read(_PIECE):
        while data:
            try:
                unpacker.decompress(data, _PIECE << 4)
            except zlib.error:
                return whole
            data = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
            if unpacker.eof:
                whole, unpacker = stream.tell() - len(data), zlib.decompressobj(_GZIP)
    return whole
