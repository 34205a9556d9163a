"""Sitemaps: XML lists and indexes, feeds, plain text, and any of them gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from w3mirpy import limits
from w3mirpy.links import media
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded, html_unescaped
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import roles, urls

_TAG = compiled(
    rb"<!--(?:[^-]++|-(?!->))*+|<(?:(?!image:|video:)\w{1,20}:)?(url|sitemap|loc|lastmod)(?:\s[^<>]*+)?>"
    rb"\s*+(?:<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)|([^<]*+))"
)
_LINE = compiled(rb"(?i)(?<![^\r\n])[ \t]*+(https?://[^\r\n]*+)")
_FEED = compiled(rb"<(?:rss|feed)[\s>]")
_END = compiled(rb"</(?:\w{1,20}:)?(?:urlset|sitemapindex|rss|feed)\s*+>|<(?:urlset|sitemapindex)[^<>]*/>")


class Listing(NamedTuple):
    url: str
    lastmod: str
    is_sitemap: bool


def _records(data: bytes) -> Iterator[dict[bytes, bytes]]:
    fields: dict[bytes, bytes] = {}
    for match in _TAG.finditer(data):
        if match[1] in (b"url", b"sitemap"):
            yield fields
            fields = {}
        if match[1]:
            fields.setdefault(match[1], match[2] or html_unescaped(match[3] or b""))
    yield fields


def _entries(data: bytes, url: str) -> Iterator[tuple[bytes, bytes, bool]]:
    if not data.lstrip().startswith(b"<"):
        return ((line[1], b"", False) for line in _LINE.finditer(data))
    if _FEED.search(data, 0, 1024):
        return (
            (link.url.encode(), b"", False) for link in scan_text(data, url, media.XML).links if link.role & roles.PAGE
        )
    return (
        (each[b"loc"], each.get(b"lastmod", b""), b"sitemap" in each) for each in _records(data) if each.get(b"loc")
    )


def unpacked(data: bytes) -> bytes:
    """Raises ValueError for one that is damaged or too large."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(limits.SITEMAP_SIZE + 1)
        except EOFError:
            raise ValueError("the sitemap's gzip data is cut short") from None
        except (zlib.error, gzip.BadGzipFile):
            raise ValueError("the sitemap's gzip data is damaged") from None
    if len(data) > limits.SITEMAP_SIZE:
        raise ValueError(f"the sitemap is over the limit of {limits.SITEMAP_SIZE >> 20} MB")
    return data.removeprefix(b"\xef\xbb\xbf")


def is_whole(data: bytes) -> bool:
    """Whether an unpacked reply is all of a sitemap, and not an error page or a part."""
    if not data.lstrip().startswith(b"<"):
        return data.lstrip().lower().startswith((b"http", b"ftp", b"#"))
    return _END.search(data[-4096:]) is not None


def parse_sitemap(data: bytes, url: str) -> list[Listing]:
    """Raises as `unpacked` does."""
    listings = []
    for location, lastmod, is_sitemap in _entries(unpacked(data), url):
        try:
            target = urls.join(url, decoded(location.strip(), "utf-8"))
        except ValueError:
            continue
        if target.startswith(urls.SCHEMES):
            listings.append(Listing(urls.clean(target), lastmod.strip()[:40].decode("latin-1"), is_sitemap))
    return listings
