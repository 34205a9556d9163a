"""Readers that recipes.toml names, for lists of files that no expression can pick apart.

Each takes a file's bytes and URL, and yields the values of `{name}` in its recipe. None raises on a damaged file.
"""

import base64
import contextlib
import re
import zlib
from collections.abc import Iterator

from w3mirpy.base import limits
from w3mirpy.links.engine import compiled
from w3mirpy.links.scripts.stringdex import node_ids

_CBOR_BYTES, _CBOR_TEXT, _CBOR_ARRAY = 2, 3, 4
_COLUMN = compiled(rb'"(\w{1,40})":\{([^{}]*+)\}')


def lunr_languages(data: bytes, url: str) -> Iterator[str]:
    """Yields the language packs that a lunr search loads, which it does for any language but English."""
    listed = re.search(rb'"lang": ?\[([^\]]{0,400})\]', data)
    if not listed:
        return
    languages = [name.decode() for name in re.findall(rb"[a-z]+", listed[1]) if name != b"en"]
    if languages:
        yield from ("stemmer.support", "multi", *languages)


def next_in_series(data: bytes, url: str) -> Iterator[str]:
    """Yields the next part of rustdoc's descriptions.

    Only a real part leads to another, so a server that answers anything does not make the series endless.
    """
    part = re.search(r"([^/]+-desc-)(\d{1,3})(-[^/]*)$", url)
    if part and re.search(rb'", %s, ' % part[2].encode(), data):
        yield f"{part[1]}{int(part[2]) + 1}{part[3]}"


def page_of_script(data: bytes, url: str) -> Iterator[str]:
    """Yields the page that has the same name as the script."""
    yield url.removesuffix(".js") + ".html"


def doxygen_parts(data: bytes, url: str) -> Iterator[str]:
    """Yields the parts of Doxygen's navigation tree and search index."""

    def listed(name: bytes) -> list[bytes]:
        found = compiled(rb"var %s =\s*+[\[{]((?:[^\n]*+\n(?![\]}]))*+[^\n]*+)" % name).search(data)
        return re.findall(rb'"([^\n]*)"', found[1]) if found else []

    yield from (f"navtreeindex{number}.js" for number in range(len(listed(b"NAVTREEINDEX"))))
    for section, letters in zip(listed(b"indexSectionNames"), listed(b"indexSectionsWithContent"), strict=False):
        for number in range(len(letters.decode(errors="replace"))):
            yield f"{section.decode(errors='replace')}_{number:x}.js"


def rustdoc_index(data: bytes, url: str) -> Iterator[str]:
    """Yields the parts of rustdoc's search index.

    The root lists the parts of each column (H) and holds the top of the tree (I). Other files hold its nodes.
    """
    with contextlib.suppress(ValueError):
        if node := re.match(rb"""rn_\(["']([^"']*+)""", data):
            own_id = url.rpartition("/")[2].partition(".")[0]
            yield from node_ids(base64.b64decode(node[1]), len(own_id) // 2)
        if not data.startswith(b"rr_("):
            return
        fields = [
            (column.decode(), key, base64.b64decode(value))
            for column, members in _COLUMN.findall(data)
            for key, value in re.findall(rb'"([HI])":"([^"]*+)"', members)
        ]
        size = 5 if any(len(packed) % 6 for _, key, packed in fields if key == b"H") else 6
        for column, key, packed in fields:
            if key == b"H":
                yield from (f"{column}/{packed[at : at + size].hex()}" for at in range(0, len(packed), size))
            else:
                yield from node_ids(packed, size)


def pagefind_parts(data: bytes, url: str) -> Iterator[str]:
    """Yields the parts of Pagefind's index.

    The file is CBOR: a version, then rows for the pages, the parts of the index, and the filters.
    """
    with contextlib.suppress(zlib.error, ValueError, IndexError):
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(31).decompress(data, limits.PARSED_SIZE)
        tables = _cbor(data, len(b"pagefind_dcd"), 0)[0]
        if not isinstance(tables, list):
            return
        kinds = (("fragment", 0), ("index", -1), ("filter", -1))
        for (kind, column), rows in zip(kinds, tables[1:], strict=False):
            if isinstance(rows, list):
                yield from (f"{kind}/{row[column]}.pf_{kind}" for row in rows if isinstance(row, list))


def _cbor(data: bytes, position: int, depth: int) -> tuple[object, int]:
    """Returns the item at `position`, and its end.

    It reads text, numbers and arrays, which is all that the file holds.
    """
    kind, number = divmod(data[position], 32)
    position += 1
    if number > 27 or depth > 8:
        raise ValueError("unexpected CBOR")
    if number > 23:
        size = 2 ** (number - 24)
        number = int.from_bytes(data[position : position + size])
        position += size
    if kind in (_CBOR_BYTES, _CBOR_TEXT):
        return data[position : position + number].decode(errors="replace"), position + number
    if kind != _CBOR_ARRAY:
        return number, position
    items = []
    for _ in range(number):
        item, position = _cbor(data, position, depth + 1)
        items.append(item)
    return items, position
