"""The links of a file on disk, as a browser that opened it from there would follow them."""

from collections.abc import Iterator
from urllib.parse import quote, unquote

from w3mirpy.links import media
from w3mirpy.links.model import Link, Scan
from w3mirpy.links.scan import scan_text

WITH_LINKS = (media.HTML, media.CSS, *media.XMLS)
# The scanners resolve web addresses, so the tree gets one. Its root lies one folder down, to show what climbs out.
_HOST = "http://tree.invalid/"
_ROOT = _HOST + "%00/"


def address_of(path: str) -> str:
    return _ROOT + quote(path, errors="surrogateescape")


def scan_file(data: bytes, path: str, media_type: str) -> Scan:
    return scan_text(data, address_of(path), media_type)


def target_of(link: Link) -> str | None:
    """The path that a link names, or None if it is to the network. One that leaves the tree is given as written."""
    if link.url.startswith(_ROOT):
        return unquote(link.url[len(_ROOT) :].partition("?")[0], errors="replace")
    return link.written if link.url.startswith(_HOST) else None


def written_links(scan: Scan) -> Iterator[Link]:
    """Without `mailto:` and the like, and without names that were only guessed from scripts."""
    return (link for link in scan.links if link.role and link.use != "text")
