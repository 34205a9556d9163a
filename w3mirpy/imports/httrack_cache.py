"""HTTrack's cache: a zip file with an entry for each URL, whose headers stand in the entry's local extra field.

`zipfile` shows no such fields, and needs the table of contents, which a run that was killed has not written.
"""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from w3mirpy.imports.catalog import CHUNK, Body, Catalog

_ENTRY, _CONTENTS, _END = b"PK\x03\x04", b"PK\x01\x02", b"PK\x05\x06"
_HEADER = struct.Struct("<8xH4xIIIHH")
_DEFLATED = 8


class CacheEntry(NamedTuple):
    address: bytes
    headers: dict[str, str]
    """By lower-case name, decoded as Latin-1."""
    body: Body | None
    """None if it is damaged."""


def _unpacked(cache: mmap.mmap, start: int, end: int, method: int, checksum: int) -> Iterator[bytes]:
    """Raises zlib.error."""
    unpacker, found = zlib.decompressobj(-zlib.MAX_WBITS), 0
    # Small pieces, since each may grow a thousandfold.
    step = CHUNK // 16
    for offset in range(start, min(end, len(cache)), step):
        piece = cache[offset : min(offset + step, end)]
        data = unpacker.decompress(piece) if method == _DEFLATED else piece
        found = zlib.crc32(data, found)
        yield data
    if found != checksum or (method == _DEFLATED and not unpacker.eof):
        raise zlib.error


def entries(path: Path, catalog: Catalog) -> Iterator[CacheEntry]:
    """Notes in the catalog what cannot be read."""
    if not path.stat().st_size:
        catalog.note(path, "it is empty")
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as cache:
        offset, is_after_damage = 0, False
        while offset >= 0 and cache[offset : offset + len(_ENTRY)] not in (_CONTENTS, _END):
            entry, end = _entry_at(cache, offset, catalog)
            if entry:
                yield entry
            is_sound = entry is not None and entry.body is not None
            if not is_sound and not is_after_damage:
                catalog.note(f"{path}, at byte {offset}", "it is damaged" if end < len(cache) else "it is cut short")
            offset, is_after_damage = end if is_sound else cache.find(_ENTRY, offset + 1), not is_sound


def _entry_at(cache: mmap.mmap, offset: int, catalog: Catalog) -> tuple[CacheEntry | None, int]:
    """The entry, and where it ends."""
    name_at = offset + _HEADER.size
    if name_at > len(cache) or cache[offset : offset + len(_ENTRY)] != _ENTRY:
        return None, name_at
    method, checksum, packed_size, _, name_size, extra_size = _HEADER.unpack(cache[offset:name_at])
    start = name_at + name_size + extra_size
    status_line, *lines = cache[name_at + name_size : start].decode("latin-1").split("\r\n")
    if start > len(cache) or not status_line.startswith("HTTP/"):
        return None, start
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    try:
        body = catalog.keep(_unpacked(cache, start, start + packed_size, method, checksum))
    except zlib.error:
        body = None
    return CacheEntry(cache[name_at : name_at + name_size], headers, body), start + packed_size
