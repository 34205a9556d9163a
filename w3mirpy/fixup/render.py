"""An original and the record, to the file as it should be on disk."""

from functools import partial
from typing import TYPE_CHECKING

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.events import Observer
from w3mirpy.fixup import additions, placeholders
from w3mirpy.fixup.inlining import Inliner
from w3mirpy.fixup.links import Destinations, Linker
from w3mirpy.fixup.splicing import splice
from w3mirpy.helpers import HelperError
from w3mirpy.links import charset, media
from w3mirpy.links.model import Edit, Scan
from w3mirpy.reading import Reader, scan_of
from w3mirpy.scope.rules import Scope
from w3mirpy.store.outside import link_targets
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.text import human_size

if TYPE_CHECKING:
    from w3mirpy.fixup.view import Put
    from w3mirpy.offline.view import Offline

_RELINK = "w3mirpy.links.pdf:relink_pdf"


class OriginalLostError(Exception):
    pass


class Renderer:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        scope: Scope,
        reader: Reader,
        observer: Observer,
        offline: "Offline | None",
    ) -> None:
        self._store, self._settings, self._scope, self._reader = store, settings, scope, reader
        self._observer, self._offline = observer, offline
        self._destinations = Destinations(store, scope)
        self._linker = Linker(settings, scope, self._destinations.of)
        self._inliner = Inliner(store, self._destinations)
        self._original: tuple[int, bytes] = 0, b""

    def original(self, doc: Doc) -> bytes:
        if self._original[0] != doc.id:
            if (data := self._store.original(doc)) is None:
                raise OriginalLostError
            self._original = doc.id, data
        return self._original[1]

    def render(self, doc: Doc) -> bytes | None:
        """None means the original as it is. Raises OriginalLostError."""
        is_pdf = doc.type == media.PDF
        if doc.size > limits.PARSED_SIZE:
            if is_pdf and self._settings.fix_pdf:
                self._leave(doc, f"it is over {human_size(limits.PARSED_SIZE)}")
            return None
        if doc.type in (media.SCRIPT, media.TEXT):
            return self._text(doc)
        if doc.type not in media.SCANNED or (is_pdf and not self._settings.fix_pdf):
            return None
        self._reader.refresh(self._store, doc, self._scope)
        if not (scan := scan_of(self._store, doc)):
            raise OriginalLostError
        return self._pdf(doc, scan) if is_pdf else self._markup(doc, scan)

    def generate(self, put: "Put") -> None:
        """Names every file of the view that shows no document."""
        if self._offline:
            self._offline.generate(put)
        if self._linker.has_placeholders:
            for doc in map(self._store.record.get, link_targets(self._store.db, placeholders.LINKING_TYPES)):
                if not self._destinations.behind(doc):
                    put(placeholders.name_of(doc.key), doc.url, partial(placeholders.page, doc.url))

    def _leave(self, doc: Doc, cause: str) -> None:
        self._observer.warning(f"the links in {doc.name} stay as they are: {cause}")

    def _pdf(self, doc: Doc, scan: Scan) -> bytes | None:
        changes = {}
        for link in scan.links:
            reference = self._linker.reference(doc, link, scan)
            if reference is not None:
                changes[link.written + link.fragment] = reference if "#" in reference else reference + link.fragment
        if not (changes or (scan.base and scan.links)):
            return None
        seconds = limits.PDF_SECONDS * (1 + doc.size / (50 << 20))
        try:
            relinked: bytes = self._reader.helpers.call(_RELINK, self.original(doc), changes, seconds=seconds)
        except HelperError as error:
            self._leave(doc, str(error))
            return None
        return relinked

    def _text(self, doc: Doc) -> bytes | None:
        is_script = doc.type == media.SCRIPT
        if not (doc.charset or (is_script and self._offline)):
            return None
        data = self.original(doc)
        if is_script and self._offline:
            data = self._offline.script(doc, data)
        # A mark can break source code and patches, and browsers mostly recognise UTF-8 without one.
        is_source = not is_script and media.extension_of(doc.name) not in ("", *media.EXTENSIONS[media.TEXT])
        return charset.self_describing(data, doc.charset, detected=is_source)

    def _link_edits(self, doc: Doc, scan: Scan) -> list[Edit]:
        links, edits = scan.links, []
        refused = [link for link in links if link.use in ("embed", "sprite") and link.role]
        if refused and not self._settings.absolute_links:
            inlined = set()
            for link, own in self._inliner.edits(doc, refused):
                inlined.add(id(link))
                edits += own
            links = [link for link in links if id(link) not in inlined]
        return edits + self._linker.edits(doc, scan, links)

    def _markup(self, doc: Doc, scan: Scan) -> bytes | None:
        settings, edits = self._settings, [*scan.edits, *self._link_edits(doc, scan)]
        has_additions = doc.type in media.PAGES and (settings.header or settings.remove_nomirror or self._offline)
        if not (edits or has_additions or scan.codec in charset.NOT_ASCII_BASED):
            return None
        data = charset.scannable(self.original(doc), scan.codec)
        if has_additions and settings.header and not doc.adopted:
            edits += additions.header(data, settings.header, doc.url)
        if has_additions and settings.remove_nomirror:
            edits += additions.nomirror_cuts(data)
        if has_additions and self._offline:
            edits += self._offline.edits(doc, data, scan)
        return charset.restored(splice(data, edits), scan.codec)
