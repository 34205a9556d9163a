"""Makes the bytes of a file from its original, the record and the config."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from w3mirpy.base import limits
from w3mirpy.base.events import Observer
from w3mirpy.base.processes import HelperError
from w3mirpy.base.text import human_size
from w3mirpy.config.settings import Settings
from w3mirpy.fixup import additions, front_page, placeholders
from w3mirpy.fixup.generated import Put
from w3mirpy.fixup.inlining import Inliner
from w3mirpy.fixup.links import Destinations, Linker, LinkingFile
from w3mirpy.fixup.script_charsets import ScriptCharsets
from w3mirpy.links import charset, media, pdf_tasks
from w3mirpy.links.headers import shown_tags
from w3mirpy.links.model import Edit, Scan, Use
from w3mirpy.links.playlists import with_plain_names
from w3mirpy.links.replacing import new_markup
from w3mirpy.links.scan import scan_text
from w3mirpy.links.splicing import splice
from w3mirpy.scope import roles
from w3mirpy.scope.rules import Scope
from w3mirpy.store.extractor import LinkExtractor
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store

if TYPE_CHECKING:
    from w3mirpy.fixup.offline.fixer import Offline


class OriginalLostError(Exception):
    pass


def _file_of(resource: Resource) -> LinkingFile:
    return LinkingFile(resource.copy.name, resource.response.type)


def _is_data(resource: Resource) -> bool:
    """Whether it is a file to download rather than to show, so that its bytes matter more than its encoding."""
    is_loaded = resource.discovery.roles & roles.FOR_DISPLAY
    return resource.response.type in (media.XML, media.CSS) and not is_loaded


class Renderer:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        scope: Scope,
        extractor: LinkExtractor,
        observer: Observer,
        offline: "Offline | None",
    ) -> None:
        self._store, self._settings, self._scope, self._extractor = store, settings, scope, extractor
        self._observer, self._offline = observer, offline
        self._destinations = Destinations(store, scope)
        self._linker = Linker(settings, scope, self._destinations.of)
        self._inliner = Inliner(store, self._destinations)
        self._script_charsets = ScriptCharsets(store)
        self._last_read: int | None = None
        self._last_original = b""

    def original(self, resource: Resource) -> bytes:
        """Raises OriginalLostError."""
        if self._last_read != resource.id:
            if (data := self._store.original(resource)) is None:
                raise OriginalLostError
            self._last_read, self._last_original = resource.id, data
        return self._last_original

    def render(self, resource: Resource) -> bytes | None:
        """Returns None if the original will do as it is. Raises OriginalLostError."""
        media_type = resource.response.type
        is_pdf = media_type == media.PDF
        if resource.response.size > limits.PARSED_SIZE:
            if is_pdf and self._settings.fix_pdf:
                self._warn_unchanged(resource, f"it is over {human_size(limits.PARSED_SIZE)}")
            return None
        if media_type == media.SCRIPT:
            if self._offline and self._offline.is_run(resource):
                return self._offline.script(resource, self.original(resource))
            return None
        if media_type not in media.SCANNED or (is_pdf and not self._settings.fix_pdf):
            return None
        self._extractor.refresh(self._store, resource, self._scope)
        if not (scan := self._store.links.scan(resource.id)):
            raise OriginalLostError
        return self._pdf(resource, scan) if is_pdf else self._markup(resource, scan)

    def generate(self, put: Put) -> None:
        """Calls `put` for every generated file that the mirror should have."""
        if self._offline:
            self._offline.generate(put)
        front_page.generate(self._store, self._settings, self._scope, put)
        if self._linker.has_placeholders:
            for target in map(self._store.resources.get, self._store.graph.followable_from(placeholders.LINKING_TYPES)):
                if not self._destinations.behind(target):
                    page = partial(placeholders.page, target.url)
                    put(placeholders.name_of(target.key), placeholders.stamp(target.url), page)

    def _warn_unchanged(self, resource: Resource, cause: str) -> None:
        self._observer.warning(f"the links in {resource.copy.name} stay as they are: {cause}")

    def _pdf(self, resource: Resource, scan: Scan) -> bytes | None:
        changes = {}
        for link in scan.links:
            reference = self._linker.reference(_file_of(resource), link, scan)
            if reference is not None:
                changes[link.written + link.fragment] = reference if "#" in reference else reference + link.fragment
        if not (changes or (scan.base and scan.links)):
            return None
        task = partial(pdf_tasks.relink_pdf, self.original(resource), changes)
        try:
            return self._extractor.helpers.call(task, seconds=pdf_tasks.seconds_for(resource.response.size))
        except HelperError as error:
            self._warn_unchanged(resource, str(error))
            return None

    def _header_edits(self, resource: Resource, scan: Scan) -> list[Edit]:
        """The edit that puts into a page what its headers made a browser do."""
        if not (tags := shown_tags(scan.headers)):
            return []
        own = scan_text(tags, resource.url, media.HTML)
        at = charset.after_metas(charset.scannable(self.original(resource), scan.codec))
        return [(at, at, splice(tags, self._linker.edits(_file_of(resource), own, own.links)).decode())]

    def _preset_edits(self, resource: Resource, scan: Scan) -> Iterator[Edit]:
        preset = self._scope.preset
        if preset.replacements and resource.response.type == media.HTML and preset.path_of(resource.url):
            for new in new_markup(preset, resource.url, self.original(resource), scan.codec):
                link_edits = self._linker.edits(_file_of(resource), new.scan, new.scan.links)
                yield new.start, new.end, splice(new.markup, link_edits).decode()

    def _script_edits(self, resource: Resource, scan: Scan) -> Iterator[Edit]:
        def is_declared() -> bool:
            return charset.is_declared(self.original(resource), resource.response.type, resource.response.charset)

        return self._script_charsets.edits(scan, self._linker.destination, cache(is_declared))

    def _link_edits(self, resource: Resource, scan: Scan) -> list[Edit]:
        links, edits = scan.links, []
        to_inline = [link for link in links if link.use in (Use.EMBED, Use.SPRITE) and link.role]
        if to_inline and not self._settings.absolute_links:
            inlined = set()
            for link, own_edits in self._inliner.edits(resource.copy.name, to_inline):
                inlined.add(id(link))
                edits += own_edits
            links = [link for link in links if id(link) not in inlined]
        return edits + self._linker.edits(_file_of(resource), scan, links)

    def _additions(self, resource: Resource, data: bytes, scan: Scan) -> list[Edit]:
        edits = []
        if self._settings.header and not resource.copy.adopted:
            edits += additions.header(data, self._settings.header, resource.url)
        if self._settings.remove_nomirror:
            edits += additions.nomirror_cuts(data)
        if self._offline:
            edits += self._offline.edits(resource, data, scan)
        return edits

    def _markup(self, resource: Resource, scan: Scan) -> bytes | None:
        settings, response = self._settings, resource.response
        if not scan.links and _is_data(resource):
            return None
        edits = [
            *self._preset_edits(resource, scan),
            *scan.edits,
            *self._link_edits(resource, scan),
            *self._script_edits(resource, scan),
            *self._header_edits(resource, scan),
        ]
        if response.type == media.PLAYLIST and scan.links:
            return with_plain_names(splice(self.original(resource), edits))
        has_additions = response.type in media.PAGES and (settings.header or settings.remove_nomirror or self._offline)
        if not (edits or has_additions or scan.codec in charset.NOT_ASCII_BASED):
            return None
        original = self.original(resource)
        if has_additions and not media.is_binary(original, response.charset):
            edits += self._additions(resource, charset.scannable(original, scan.codec), scan)
        return charset.edited(original, scan.codec, edits)
