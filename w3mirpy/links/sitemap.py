"""Sitemaps: XML lists and indexes, plain text, and either of them gzipped."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy import limits
from w3mirpy.links.escapes import decoded, html_unescaped
from w3mirpy.scope import urls

_TAG = re.compile(
    rb"<!--(?:[^-]++|-(?!->))*+|<(?:(?!image:|video:)\w{1,20}:)?(url|sitemap|loc|lastmod)(?:\s[^<>]*+)?>"
    rb"\s*+(?:<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)|([^<]*+))"
)


class Listing(NamedTuple):
    url: str
    lastmod: str
    is_sitemap: bool


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes, bool]]:
    if not data.lstrip().startswith(b"<"):
        yield from ((line, b"", False) for line in data.splitlines() if b"://" in line)
        return
    fields: dict[bytes, bytes] = {}
    for match in _TAG.finditer(data + b"<url>"):
        if match[1] in (b"url", b"sitemap"):
            if fields.get(b"loc"):
                yield fields[b"loc"], fields.get(b"lastmod", b""), b"sitemap" in fields
            fields = {}
        if match[1]:
            fields.setdefault(match[1], match[2] or html_unescaped(match[3] or b""))


def parse_sitemap(data: bytes, url: str) -> list[Listing]:
    """Raises ValueError for one that is damaged or too large."""
    if data.startswith(b"\x1f\x8b"):
        unpacker = zlib.decompressobj(31)
        try:
            data = unpacker.decompress(data, limits.SITEMAP_SIZE + 1)
        except zlib.error:
            raise ValueError("the sitemap's gzip data is damaged") from None
        if not unpacker.eof and len(data) <= limits.SITEMAP_SIZE:
            raise ValueError("the sitemap's gzip data is cut short")
    if len(data) > limits.SITEMAP_SIZE:
        raise ValueError(f"the sitemap is over the limit of {limits.SITEMAP_SIZE >> 20} MB")
    listings = []
    for location, lastmod, is_sitemap in _entries(data.removeprefix(b"\xef\xbb\xbf")):
        try:
            target = urls.join(url, decoded(location.strip(), "utf-8"))
        except ValueError:
            continue
        if target.startswith(urls.SCHEMES):
            listings.append(Listing(urls.clean(target), lastmod.strip()[:40].decode("latin-1"), is_sitemap))
    return listings
