"""Reads documents' links for the record, in this process or a helper, and keeps the recorded ones up to date."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from w3mirpy.base import limits
from w3mirpy.base.processes import HelperDiedError, HelperError, HelperProcesses
from w3mirpy.base.text import human_size
from w3mirpy.config.settings import Settings
from w3mirpy.links import media, pdf_tasks
from w3mirpy.links.extraction import Edge, LinkFinder, ScriptFileFinder, Source, edges_of, scan_document
from w3mirpy.links.model import Header, Scan
from w3mirpy.links.rendering import RenderingFinder
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.format1 import signatures
from w3mirpy.store.format1.scans import codec_in, headers_in, pack_scan, unpack_scan
from w3mirpy.store.links import Targets
from w3mirpy.store.model import FileState, Resource, Response
from w3mirpy.store.objects import TemporaryFile
from w3mirpy.store.store import Store

WORTH_A_HELPER = 16 << 10
_BATCHES_WORTH_A_HELPER = 256 << 10
"""Starting one takes about as long as reading this much in small pages."""
_FARTHEST_PAGE = 8
"""How many requisites may lie between a script and the page that loads it."""


class Prerendered(NamedTuple):
    """A page with its links rewritten on arrival; see `fixup.prerendering`."""

    name: str
    """The name that it was rewritten for."""
    file: TemporaryFile | None
    """None if nothing had to change. Otherwise the original is in the object store."""
    absent: tuple[str, ...]
    """The keys that it takes to have no copy."""


Prerender = Callable[[bytes, Scan, Source], Prerendered | None]


class Unread(NamedTuple):
    """A document whose links are to be read. Most fields are those of `Source`."""

    body: bytes | Path
    url: str
    response: Response
    neighbours: Sequence[str]
    headers: Sequence[Header]
    loader_codec: str
    adopted: bool = False
    prerender: Prerender | None = None


class Extracted(NamedTuple):
    """A document's links."""

    packed_scan: bytes
    edges: list[Edge]
    problems: list[str]
    """If there are any, the document may have more links than these."""
    prerendered: Prerendered | None = None

    def scan(self) -> Scan:
        scan = unpack_scan(self.packed_scan)
        assert scan
        return scan


class Prerendering(Protocol):
    """One run's rewriting of pages on arrival."""

    prerender: Prerender
    """Any thread may call it, or send it to a helper. It is replaced as more is learnt."""

    def learn(self, visited: Resource, links: "Extracted | Unreadable | None") -> None:
        """Is told of each first visit as soon as it is recorded, before any commit."""


class Unreadable(NamedTuple):
    """The links could not be read, for want of time or memory or by a limit. The document may have any."""

    problem: str
    headers: Sequence[Header] = ()
    """As `Scan.headers`, kept for the next try."""


def _extract(
    body: bytes | Path, source: Source, finders: Sequence[LinkFinder], scope: Scope, prerender: Prerender | None
) -> Extracted:
    if isinstance(body, Path) and source.type != media.PDF:
        body = body.read_bytes()
    scan = scan_document(body, source, finders)
    prerendered = prerender(body, scan, source) if prerender and isinstance(body, bytes) else None
    edges = edges_of(scan, scope, obeys_robots_tags=scope.preset.obeys_robots_tags_at(source.url))
    return Extracted(pack_scan(scan), edges, scan.problems, prerendered)


def _run_all(tasks: list[Callable[[], Extracted]]) -> list[Extracted]:
    return [task() for task in tasks]


def _size_limit(media_type: str) -> int:
    return limits.PDF_SIZE if media_type == media.PDF else limits.PARSED_SIZE


class LinkExtractor:
    """`extract` may be called from any thread. Close the extractor to end its helper processes."""

    def __init__(self, settings: Settings) -> None:
        self.helpers = HelperProcesses()
        self._size_of_batches = 0
        self.use_settings(settings)

    def use_settings(self, settings: Settings) -> None:
        """Call it only while nothing is being extracted."""
        preset = settings.scope.preset
        self._scope = Scope(strip_query=settings.scope.strip_query, preset=preset)
        self._finders: list[LinkFinder] = [ScriptFileFinder()] if settings.offline else []
        self._finders.append(RenderingFinder(settings.uses_browser))
        if preset.replacements:
            from w3mirpy.links.replacing import ReplacementFinder

            self._finders.append(ReplacementFinder(preset))
        self.id = signatures.scanner_id([finder.id for finder in self._finders], self._scope)
        """Differs whenever the same bytes would give other links."""

    def close(self) -> None:
        self.helpers.close()

    def reads(self, url: str, media_type: str) -> bool:
        """Whether such a document can have links."""
        return media_type in media.SCANNED or any(finder.reads(url, media_type) for finder in self._finders)

    def _task(self, document: Unread) -> Callable[[], Extracted]:
        url, response = document.url, document.response
        source = Source(
            url,
            response.hash,
            response.type,
            response.charset,
            response.robots,
            document.neighbours,
            document.adopted,
            document.headers,
            document.loader_codec,
        )
        finders = [finder for finder in self._finders if finder.reads(url, response.type)]
        return partial(_extract, document.body, source, finders, self._scope, document.prerender)

    def extract_together(self, documents: Sequence[Unread]) -> Sequence[Extracted | Unreadable]:
        """As `extract`, for texts of modest size. Only one thread may call it."""
        self._size_of_batches += sum(document.response.size for document in documents)
        if documents and self._size_of_batches >= _BATCHES_WORTH_A_HELPER:
            # After a failure, reading them one by one shows which is to blame.
            with contextlib.suppress(HelperError):
                return self.helpers.call(partial(_run_all, list(map(self._task, documents))))
        return list(map(self.extract, documents))

    def extract(self, document: Unread) -> Extracted | Unreadable:
        response, headers = document.response, document.headers
        is_pdf, limit = response.type == media.PDF, _size_limit(response.type)
        trouble = "damaged or unusual PDF; its links could not be read" if is_pdf else "its links could not be read"
        if response.size > limit:
            return Unreadable(f"{trouble}: it is over the limit of {human_size(limit)} for what is parsed", headers)
        task = self._task(document)
        if response.size < WORTH_A_HELPER and not is_pdf:
            return task()
        try:
            return self.helpers.call(task, seconds=pdf_tasks.seconds_for(response.size) if is_pdf else None)
        except HelperDiedError as error:
            return Unreadable(f"{trouble}: {error}", headers)
        except HelperError as error:
            # The parser refuses these bytes, so another try would end the same way.
            problems = [f"{trouble}: {error}"]
            return Extracted(pack_scan(Scan(problems=problems, headers=list(headers))), [], problems)

    def refresh(self, store: Store, resource: Resource, scope: Scope) -> None:
        """Reads a copy's links again if they were read in another way, or have not been read."""
        response = resource.response
        is_current = signatures.without_headers(response.scanner_id) == self.id
        if is_current or not resource.has_copy or not self.reads(resource.url, response.type):
            return
        if response.size > _size_limit(response.type) or (data := store.original(resource)) is None:
            return
        neighbours = neighbours_of(store, resource, scope)
        packed = store.links.packed_scan(resource.id)
        headers = headers_in(packed) if packed else []
        codec = loader_codec_of(store, resource)
        found = self.extract(Unread(data, resource.url, response, neighbours, headers, codec, resource.copy.adopted))
        if isinstance(found, Extracted):
            record_links(store, resource, found)
            store.resources.set_scanner_id(resource.id, self.id + signatures.headers_mark(headers))
            if not response.scanner_id:
                store.resources.set_file_state(resource.id, FileState.STALE)


def record_links(store: Store, resource: Resource, found: Extracted | Unreadable, *, held: bool = False) -> Targets:
    """Enters the links of a resource's new body. Unless they were all read, its earlier links stay as well."""
    if isinstance(found, Unreadable):
        targets = store.links.targets(resource.id)
        packed_scan = pack_scan(Scan(problems=[found.problem], headers=list(found.headers)))
    else:
        targets, packed_scan = store.links.targets_for(found.edges), found.packed_scan
        if found.problems:
            targets = list((dict(store.links.targets(resource.id)) | dict(targets)).items())
    store.links.replace(resource.id, targets, packed_scan, held=held)
    return targets


def current_scan(store: Store, resource: Resource) -> Scan | None:
    """The scan of a copy's text, for those who may not write. One that an earlier release stored is made anew."""
    packed, response = store.links.packed_scan(resource.id), resource.response
    if not packed:
        return None
    if scan := unpack_scan(packed):
        return scan
    if response.type not in media.SCANNED_TEXTS or (data := store.original(resource)) is None:
        return None
    source = Source(
        resource.url, response.hash, response.type, response.charset, response.robots, (), resource.copy.adopted
    )
    return scan_document(
        data, source._replace(headers=headers_in(packed), loader_codec=loader_codec_of(store, resource)), ()
    )


def _loaders_of(store: Store, resource: Resource) -> Iterator[Resource]:
    """Yields what loads a requisite, what loads that, and so on up to a page."""
    if not resource.discovery.roles & roles.FOR_DISPLAY:
        return
    for _ in range(_FARTHEST_PAGE):
        if not (loader := store.resources.referer_of(resource)):
            return
        yield loader
        if loader.response.type in media.PAGES:
            return
        resource = loader


def loader_codec_of(store: Store, resource: Resource) -> str:
    """The codec of the document that loads a stylesheet or script, which lends it its encoding. It may be empty."""
    if (resource.response.type or media.expected_at(resource.url)) not in (media.CSS, media.SCRIPT, ""):
        return ""
    for loader in _loaders_of(store, resource):
        if packed := store.links.packed_scan(loader.id, held=True) or store.links.packed_scan(loader.id):
            return codec_in(packed)
    return ""


def neighbours_of(store: Store, resource: Resource, scope: Scope) -> tuple[str, ...]:
    """The page that loads `resource`, and the top of its area. A script's file names may be relative to them."""
    loaders = list(_loaders_of(store, resource))
    page = loaders[-1] if loaders else resource
    area = scope.area_of(page.url)
    return page.url, area.prefix if area else urls.folder(page.url)
