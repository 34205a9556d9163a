"""Finds a document's links: those that the scanner for its type sees, and those that link finders add."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from w3mirpy.links import media
from w3mirpy.links.model import Header, Link, Scan, Use, link_without_place
from w3mirpy.links.pdf_tasks import scan_pdf
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Scope

Edge = tuple[str, str, int]
"""The key and URL of something that a document links to, and the roles in which it does."""


class Source(NamedTuple):
    """What must be known about a document, besides its bytes, to find its links."""

    url: str
    hash: str
    type: str
    charset: str
    robots: str
    """The words of its X-Robots-Tag headers."""
    neighbours: Sequence[str]
    """The page that loads it and the top of the scope, which the file names in a script may be relative to."""
    adopted: bool
    """It is a file that w3mir 1.0.10 wrote."""
    headers: Sequence[Header] = ()
    """As `Scan.headers`."""
    loader_codec: str = ""
    """The codec of the page or stylesheet that loads it."""


class LinkFinder(Protocol):
    """Finds links that the scanner cannot see. It may be sent to a helper process, so it must pickle."""

    @property
    def id(self) -> str:
        """Changes whenever the same bytes would give other links."""

    def reads(self, url: str, media_type: str) -> bool:
        """Whether it has anything to look for in such a document."""

    def find(self, data: bytes, source: Source) -> list[Link]: ...


class ScriptFileFinder:
    """For `Fixup: offline`: finds the files that scripts load, such as search indexes and the parts of a bundle."""

    @property
    def id(self) -> str:
        from w3mirpy.links.scripts import discover

        return str(discover.VERSION)

    def reads(self, url: str, media_type: str) -> bool:
        from w3mirpy.links.scripts import discover

        return discover.reads(url, media_type)

    def find(self, data: bytes, source: Source) -> list[Link]:
        from w3mirpy.links.scripts import discover

        found = discover.discover(data, source.url, source.type, source.neighbours)
        return [link_without_place(url, url, roles.GUESS) for url in found]


def scan_document(body: bytes | Path, source: Source, finders: Sequence[LinkFinder]) -> Scan:
    """Only a PDF may be given as a file. The scanners are imported late, since a quiet update needs none."""
    if source.type == media.PDF:
        scan = scan_pdf(body if isinstance(body, bytes) else str(body), source.url)
    else:
        from w3mirpy.links.scan import scan_text

        assert isinstance(body, bytes)
        scan = Scan()
        if source.type in media.SCANNED:
            scan = scan_text(
                body, source.url, source.type, source.charset, source.neighbours, source.adopted, source.loader_codec
            )
        if source.headers:
            from w3mirpy.links.headers import all_tags

            named = scan_text(all_tags(source.headers), source.url, media.HTML).links
            scan.links += [link._replace(use=Use.TEXT, spans=[]) for link in named]
            scan.headers = list(source.headers)
        for finder in finders:
            scan.links += finder.find(body, source)
    scan.robots += source.robots.split()
    return scan


def _first_offset(link: Link) -> float:
    return link.spans[0] if link.spans else math.inf


def edges_of(scan: Scan, scope: Scope, *, obeys_robots_tags: bool = True) -> list[Edge]:
    """One edge for each document that the scan links to. Of `scope`, only `Scope.stripped` matters."""
    is_nofollow = obeys_robots_tags and ("nofollow" in scan.robots or "none" in scan.robots)
    edges: dict[str, Edge] = {}
    # The head comes first, so that what every page depends on is asked for early.
    for link in sorted(scan.links, key=_first_offset):
        role = link.role
        if not role:
            continue
        if is_nofollow and role & roles.PAGE:
            role = (role & ~roles.PAGE) | roles.NOFOLLOW
        url = scope.stripped(urls.clean(link.url))
        key = urls.identity(url)
        if key in edges:
            _, url, earlier_roles = edges[key]
            role |= earlier_roles
        edges[key] = key, url, role
    return list(edges.values())
