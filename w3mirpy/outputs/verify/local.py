"""The links of a file on disk, as a browser that opened it from there would follow them."""

from collections.abc import Iterator
from urllib.parse import quote, unquote

from w3mirpy.links import media
from w3mirpy.links.model import Link, Scan, Use
from w3mirpy.links.scan import scan_text

WITH_LINKS = (media.HTML, media.CSS, media.PLAYLIST, *media.XMLS)
# The scanners resolve web addresses, so the tree gets one. Its root lies one folder down, to show what climbs out.
_HOST = "http://tree.invalid/"
_ROOT = _HOST + "%00/"


def address_of(path: str) -> str:
    """Returns the made-up URL under which the file at `path` is scanned."""
    return _ROOT + quote(path, errors="surrogateescape")


def scan_file(data: bytes, path: str, media_type: str) -> Scan:
    """Returns the links of the file at `path`, for `target_of` to read."""
    return scan_text(data, address_of(path), media_type)


def target_of(link: Link) -> str | None:
    """Returns the path that a link names, or None if it is to the network.

    A link that leaves the tree is given as written.
    """
    if link.url.startswith(_ROOT):
        return unquote(link.url[len(_ROOT) :].partition("?")[0], errors="replace")
    return link.written if link.url.startswith(_HOST) else None


def written_links(scan: Scan) -> Iterator[Link]:
    """Yields the links, without `mailto:` and the like, and without names only guessed from scripts."""
    return (link for link in scan.links if link.role and link.use != Use.TEXT)
