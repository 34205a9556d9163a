"""A scan as the table `scans` holds it: a JSON list, compressed if it is long.

It has the scanner's version, the codec, links, edits, base, robots words and problems. An eighth item is optional: an
object with `headers`, a list of name and value, and `menus`, a list of offset and URL.
"""

import json
from typing import Any

from w3mirpy.base import zstd
from w3mirpy.links.model import SCANNER_VERSION, Header, Link, Scan, Use

_LONGEST_PLAIN = 2000
_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_USE_WORDS = {Use.PLAIN: "", Use.EMBED: "embed", Use.SPRITE: "sprite", Use.TEXT: "text"}
_USES = {word: use for use, word in _USE_WORDS.items()}


def pack_scan(scan: Scan) -> bytes:
    links = [
        (
            link.url,
            link.written,
            link.role,
            link.syntax,
            _USE_WORDS[link.use],
            link.size,
            link.fragment,
            link.spans,
            link.edits,
        )
        for link in scan.links
    ]
    fields = [SCANNER_VERSION, scan.codec, links, scan.edits, scan.base, scan.robots, scan.problems]
    if scan.headers or scan.menus:
        fields.append({"headers": scan.headers, "menus": scan.menus})
    text = _compact_json(fields).encode()
    return zstd.compressor().compress(text) if len(text) > _LONGEST_PLAIN else text


def _fields(packed: bytes) -> list[Any]:
    fields: list[Any] = json.loads(packed if packed.startswith(b"[") else zstd.decompressed(packed))
    return fields


def _optional(fields: list[Any], name: str) -> list[Any]:
    return list(map(tuple, fields[7][name])) if len(fields) > 7 else []


def headers_in(packed: bytes) -> list[Header]:
    """Returns the headers that a scan of any version keeps, since scanning again cannot bring them back."""
    return _optional(_fields(packed), "headers")


def codec_in(packed: bytes) -> str:
    """Returns the codec of a scan of any version."""
    return str(_fields(packed)[1])


def robots_in(packed: bytes) -> list[str]:
    """Returns the robots words of a scan of any version."""
    return list(_fields(packed)[5])


def unpack_scan(packed: bytes) -> Scan | None:
    """Returns None for the scan of another version of the scanner."""
    fields = _fields(packed)
    version, codec, stored_links, edits, base, robots, problems = fields[:7]
    if version != SCANNER_VERSION:
        return None
    links = [
        Link(url, written, role, syntax, _USES[use], size, fragment, spans, link_edits)
        for url, written, role, syntax, use, size, fragment, spans, link_edits in stored_links
    ]
    return Scan(codec, links, edits, base, robots, problems, _optional(fields, "headers"), _optional(fields, "menus"))
