"""Reads a document's links, here or in a helper process, and keeps the record's scans up to date."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.helpers import HelperError, Helpers
from w3mirpy.links import media
from w3mirpy.links.model import SCANNER_VERSION, Link, Scan
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Scope
from w3mirpy.text import human_size

if TYPE_CHECKING:
    from w3mirpy.store.record import Doc, Edge, Version
    from w3mirpy.store.store import Store

_WORTH_A_HELPER = 16 << 10


class Source(NamedTuple):
    url: str
    hash: str
    type: str
    charset: str
    robots: str
    neighbours: Sequence[str]
    old: bool
    offline: bool
    scope: Scope
    """Only its `Strip-Query` matters."""


class Draft(NamedTuple):
    """A page with its links rewritten for the name `name`; see `fixup.drafts`."""

    name: str
    temporary: str
    """Empty if no link had to change. Else the original is in the object store."""
    hash: str


Drafting = Callable[[bytes, Scan, Source], Draft | None]


class Reading(NamedTuple):
    scan: bytes
    edges: "list[Edge]"
    problems: list[str]
    draft: Draft | None = None


def read_links(body: bytes | str, source: Source, drafting: Drafting | None) -> Reading:
    """`body` is the bytes, or the path of a file that holds them."""
    if source.type == media.PDF:
        from w3mirpy.links.pdf import scan_pdf

        return _summed_up(scan_pdf(body, source.url), source)
    from w3mirpy.links.scan import scan_text

    if isinstance(body, str):
        with open(body, "rb") as file:
            body = file.read()
    scan = Scan()
    if source.type in media.SCANNED:
        scan = scan_text(body, source.url, source.type, source.charset, source.neighbours, source.old)
    if source.offline:
        from w3mirpy.offline.discover import discover

        found = discover(body, source.url, source.type, source.neighbours)
        scan.links += [Link(url, url, roles.GUESS, "", "text", 0, "", [], []) for url in found]
    return _summed_up(scan, source)._replace(draft=drafting(body, scan, source) if drafting else None)


def _summed_up(scan: Scan, source: Source) -> Reading:
    scan.robots += source.robots.split()
    nofollow = not {"nofollow", "none"}.isdisjoint(scan.robots)
    edges: dict[str, Edge] = {}
    for link in scan.links:
        if role := link.role:
            if nofollow and role & roles.PAGE:
                role ^= roles.PAGE | roles.NOFOLLOW
            url = source.scope.stripped(urls.clean(link.url))
            key = urls.identity(url)
            edges[key] = (key, edges[key][1], edges[key][2] | role) if key in edges else (key, url, role)
    return Reading(scan.pack(), list(edges.values()), scan.problems)


class Reader:
    """`read` is safe to call from any thread."""

    def __init__(self, settings: Settings) -> None:
        self.helpers = Helpers()
        self._scope = Scope(strip_query=settings.scope.strip_query)
        stripped = settings.scope.strip_query.pattern if settings.scope.strip_query else ""
        self._discovers: Callable[[str, str], bool] = lambda url, media_type: False
        recipes = ""
        if settings.offline:
            from w3mirpy.offline import discover

            self._discovers, recipes = discover.reads, f"+{discover.VERSION}"
        self.kind = f"{SCANNER_VERSION}{recipes}{stripped}"
        """Differs whenever the same bytes would give other links."""

    def reads(self, url: str, media_type: str) -> bool:
        return media_type in media.SCANNED or self._discovers(url, media_type)

    def read(
        self,
        body: bytes | str,
        url: str,
        version: "Version | Doc",
        neighbours: Sequence[str],
        *,
        old: bool = False,
        drafting: Drafting | None = None,
    ) -> Reading:
        is_pdf = version.type == media.PDF
        offline = self._discovers(url, version.type)
        source = Source(
            url, version.hash, version.type, version.charset, version.robots, neighbours, old, offline, self._scope
        )
        try:
            if version.size > (limit := limits.PDF_SIZE if is_pdf else limits.PARSED_SIZE):
                raise HelperError(f"it is over the limit of {human_size(limit)} for what is parsed")
            if version.size < _WORTH_A_HELPER and not is_pdf:
                return read_links(body, source, drafting)
            seconds = limits.PDF_SECONDS * (1 + version.size / (50 << 20)) * is_pdf
            reading: Reading = self.helpers.call(f"{__name__}:read_links", body, source, drafting, seconds=seconds)
            return reading
        except HelperError as error:
            problem = f"{'damaged or unusual PDF; ' * is_pdf}its links could not be read: {error}"
            return Reading(Scan(problems=[problem]).pack(), [], [problem])

    def close(self) -> None:
        self.helpers.close()

    def refresh(self, store: "Store", doc: "Doc", scope: Scope) -> bool:
        """Reads a copy's links again if they were read in another way, or never. Says whether it did."""
        if doc.scanned == self.kind or not doc.hash or not self.reads(doc.url, doc.type):
            return False
        if doc.size > limits.PDF_SIZE or (data := store.original(doc)) is None:
            return False
        reading = self.read(data, doc.url, doc, neighbours_of(store, doc, scope), old=bool(doc.adopted))
        store.record.set_links(doc.id, reading.edges, reading.scan)
        store.record.update(doc.id, scanned=self.kind)
        return True


def neighbours_of(store: "Store", doc: "Doc", scope: Scope) -> tuple[str, ...]:
    """The page that loads `doc`, and the top of that page's scope: what a script's file names may be relative to."""
    page = doc
    if doc.roles & (roles.REQUISITE | roles.GUESS):
        for _ in range(8):
            if not page.via or (page := store.record.get(page.via)).type in media.PAGES:
                break
    area = scope.area_of(page.url)
    return page.url, area.prefix if area else urls.folder(page.url)


def scan_of(store: "Store", doc: "Doc") -> Scan | None:
    """The recorded scan of a document's copy."""
    packed = store.record.packed_scan(doc.id)
    return Scan.unpack(packed) if packed else None
