"""Sitemaps: XML lists and indexes, feeds, plain text, and any of them gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.links import media
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import decoded, html_unescaped
from w3mirpy.scope import roles, urls

_TAG = compiled(
    rb"<!--(?:[^-]++|-(?!->))*+|<(?:(?!image:|video:)\w{1,20}:)?(url|sitemap|loc|lastmod)(?:\s[^<>]*+)?>"
    rb"\s*+(?:<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)|([^<]*+))"
)
_LINE = compiled(rb"(?i)(?<![^\r\n])[ \t]*+(https?://[^\r\n]*+)")
# Comments and the like may stand before and after the root element, and be of any length.
_COMMENT = rb"!--(?:[^-]++|-(?!->))*+(?:-->)?"
_FEED = compiled(rb"(?:[^<]++|<%s|<[?!][^>]*+>)*+<(?:rss|feed)[\s>]" % _COMMENT)
_END = compiled(
    rb"<(?:%s|!\[CDATA\[(?:[^\]]++|\](?!\]>))*+" % _COMMENT
    + rb"|(?P<end>/(?:\w{1,20}+:)?(?:urlset|sitemapindex|rss|feed)\s*+>"
    + rb"|(?:\w{1,20}+:)?(?:urlset|sitemapindex)[^<>]*/>))"
)


class SitemapEntry(NamedTuple):
    """One URL that a sitemap lists. `lastmod` is its date as written there, and may be empty."""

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
    """Yields each entry's location, its date, and whether it is another sitemap."""
    if not data.lstrip().startswith(b"<"):
        for line in _LINE.finditer(data):
            yield line[1], b"", False
    elif _FEED.match(data):
        from w3mirpy.links.scan import scan_text

        for link in scan_text(data, url, media.XML).links:
            if link.role & roles.PAGE:
                yield link.url.encode(), b"", False
    else:
        for record in _records(data):
            if record.get(b"loc"):
                yield record[b"loc"], record.get(b"lastmod", b""), b"sitemap" in record


def unpacked(data: bytes) -> bytes:
    """Returns a sitemap without gzip and byte order mark. Raises ValueError if it is damaged or too large."""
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
    """Tells whether an unpacked reply is all of a sitemap, and not an error page or a part."""
    if not data.lstrip().startswith(b"<"):
        return data.lstrip().lower().startswith((b"http", b"ftp", b"#"))
    return any(match["end"] for match in _END.finditer(data))


def parse_sitemap(data: bytes, url: str) -> list[SitemapEntry]:
    """Returns the entries of the sitemap at `url`, leaving out malformed ones. Raises as `unpacked` does."""
    entries = []
    for location, lastmod, is_sitemap in _entries(unpacked(data), url):
        if target := urls.fetchable(url, decoded(location.strip(), "utf-8")):
            entries.append(SitemapEntry(target, lastmod.strip()[:40].decode("latin-1"), is_sitemap))
    return entries
