"""The index of a WACZ: CDXJ lines sorted by address, in compressed blocks, and a list of the blocks."""

import gzip
import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ada_url import URL

from w3mirpy.links.answers import ScriptRequest
from w3mirpy.outputs.export.posted import body_as_query
from w3mirpy.store.history import ScratchLines

BLOCKS, BLOCK_LIST = "indexes/index.cdx.gz", "indexes/index.idx"
_LINES_A_BLOCK = 1000


class Capture(NamedTuple):
    """One record that a replay may show."""

    url: str
    date: str
    """Its WARC-Date."""
    media_type: str
    status: int
    digest: str
    filename: str
    offset: int
    length: int
    request: ScriptRequest | None = None


def sort_key(url: str) -> str:
    """Returns the address as ReplayWeb.page looks it up, such as `org,example)/a?b=1&c=2`."""
    if not url.startswith(("http:", "https:")):
        return url
    parts = URL(re.sub(r"^(https?://)www\d*\.", r"\1", url).lower())
    host = ",".join(reversed(parts.hostname.split("."))) + (f":{parts.port}" if parts.port else "")
    query = "&".join(sorted(parts.search[1:].split("&")))
    return f"{host}){parts.pathname}{'?' if query else ''}{query}"


class CdxIndex:
    """Collects captures. They are sorted on disk, so memory stays flat."""

    def __init__(self) -> None:
        self._lines = ScratchLines()
        self._numbers = itertools.count()
        self._block_list = [f"!meta 0 {json.dumps({'format': 'cdxj-gzip-1.0', 'filename': 'index.cdx.gz'})}\n"]

    def add(self, capture: Capture) -> None:
        # To the millisecond, as a site can change between two requests in one second.
        timestamp = re.sub(r"\D", "", capture.date)[:17].ljust(17, "0")
        fields = {
            "url": capture.url,
            "mime": capture.media_type,
            "status": str(capture.status),
            "digest": capture.digest,
            "length": str(capture.length),
            "offset": str(capture.offset),
            "filename": capture.filename,
        }
        address, request = capture.url, capture.request
        if request and request.method != "GET":
            fields |= {"method": request.method, "requestBody": body_as_query(request)}
            address += f"{'&' if '?' in address else '?'}__wb_method={request.method}&{fields['requestBody']}"
        key = f"{sort_key(address)} {timestamp}"
        self._lines.put(f"{key} {next(self._numbers):012}", f"{key} {json.dumps(fields)}\n")

    def blocks(self) -> Iterator[bytes]:
        """Yields the content of `BLOCKS`."""
        lines, offset = (line for _, line in self._lines.items()), 0
        while batch := list(itertools.islice(lines, _LINES_A_BLOCK)):
            block = gzip.compress("".join(batch).encode(), 6, mtime=0)
            place = {"offset": offset, "length": len(block), "digest": f"sha256:{hashlib.sha256(block).hexdigest()}"}
            self._block_list.append(f"{batch[0].partition(' {')[0]} {json.dumps(place)}\n")
            offset += len(block)
            yield block

    def block_list(self) -> bytes:
        """Returns the content of `BLOCK_LIST`, once `blocks` has been read."""
        return "".join(self._block_list).encode()
