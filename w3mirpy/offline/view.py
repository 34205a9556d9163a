"""What `Fixup: offline` adds to the view: edits to pages and scripts, and the files under `_w3mir/`."""

import hashlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.fixup.additions import nomirror_cuts
from w3mirpy.fixup.links import Destinations
from w3mirpy.fixup.splicing import splice
from w3mirpy.fixup.view import Put
from w3mirpy.links import media
from w3mirpy.links.model import Edit, Scan
from w3mirpy.links.tags import value_of
from w3mirpy.offline import listing
from w3mirpy.offline.apps import Verdict, copy_at, verdict_on
from w3mirpy.offline.pages import FILE_LIST, HELPER, Element, page_edits, script_elements
from w3mirpy.offline.scripts import Script
from w3mirpy.store.guesses import guessed_ids
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.store.whereabouts import Whereabouts

VERSION = "1"
"""Raised when pages, scripts or copies would come out differently."""
COPIES = "_w3mir/copies"
_HELPER_PARTS = ("addresses", "requests", "modules", "workers", "elements", "router", "guard", "main")
_PAGES_SAMPLED = 100
_PACKED_AHEAD = 4


@cache
def helper_script() -> bytes:
    parts = (Path(__file__).with_name("helper").joinpath(f"{name}.js").read_bytes() for name in _HELPER_PARTS)
    return b'// Written by w3mir (Fixup: offline).\n(() => {\n"use strict";\n\n%s})();\n' % b"\n".join(parts)


class Offline:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._destinations = Destinations(store, Whereabouts(store, settings.scope).with_former)

    @cached_property
    def _verdict(self) -> Verdict:
        return verdict_on(self._store, self._destinations, VERSION)

    @cached_property
    def _set_aside(self) -> frozenset[str]:
        return frozenset(self._verdict.set_aside)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr((VERSION, self._verdict.set_aside)).encode() + helper_script()).hexdigest()

    @property
    def sets_aside(self) -> bool:
        return bool(self._set_aside)

    @property
    def notes(self) -> list[str]:
        return self._verdict.notes

    def edits(self, doc: Doc, data: bytes, scan: Scan) -> list[Edit]:
        def is_set_aside(element: Element) -> bool:
            source = self._set_aside and value_of(element.attributes, b"src").decode(errors="replace")
            return bool(source and copy_at(self._destinations, scan.base or doc.url, source) in self._set_aside)

        return page_edits(doc.name, data, scan.base, is_set_aside) if doc.type == media.HTML else []

    def script(self, doc: Doc, data: bytes) -> bytes:
        """A module stays as it is, since from disk it is its copy that runs."""
        script = Script(data)
        return data if script.is_module else splice(data, script.edits(doc.name))

    def generate(self, put: Put) -> None:
        pages = self._verdict.reads_pages or self._pages_read_pages()
        has_copy = partial(listing.needs_copy, guessed=guessed_ids(self._store.db), pages=pages)
        self._put_copies(put, filter(has_copy, self._store.record.copies()))
        files = listing.file_list(self._store, self._destinations, has_copy)
        for path, data in ((HELPER, helper_script()), (FILE_LIST, files)):
            put(path, hashlib.sha256(data).hexdigest(), partial(bytes, data))

    def _put_copies(self, put: Put, docs: Iterable[Doc]) -> None:
        """A few copies are compressed while the next is read and the last is written."""
        store = self._store
        waiting: deque[tuple[str, str, Callable[[], bytes]]] = deque()
        with ThreadPoolExecutor(2) as packer:
            for doc in docs:
                if doc.twin or not doc.name or not store.has_original(doc):
                    continue
                path = f"{COPIES}/{listing.copy_id(doc.name)}.js"
                stamp = f"{VERSION} {doc.hash} {doc.type} {doc.charset} {self._settings.remove_nomirror}"
                if (file := store.tree.get(path)) and file.origin == stamp:
                    put(path, stamp, partial(self._packed_copy, doc))
                    continue
                waiting.append((path, stamp, packer.submit(listing.packed_copy, doc, self._copy(doc)).result))
                if len(waiting) > _PACKED_AHEAD:
                    put(*waiting.popleft())
            while waiting:
                put(*waiting.popleft())

    def _pages_read_pages(self) -> bool:
        """Such a script is in a site's template or near its top, so the first pages tell."""
        pages = (doc for doc in self._store.record.copies() if doc.type == media.HTML)
        return any(
            Script(element.text).reads_pages
            for doc in itertools.islice(pages, _PAGES_SAMPLED)
            for element in script_elements(self._store.original(doc) or b"")
        )

    def _copy(self, doc: Doc) -> bytes:
        data = self._store.original(doc) or b""
        if doc.type == media.SCRIPT:
            data = splice(data, Script(data).module_edits(doc.name))
        elif doc.type in media.PAGES and self._settings.remove_nomirror:
            data = splice(data, nomirror_cuts(data))
        return data

    def _packed_copy(self, doc: Doc) -> bytes:
        return listing.packed_copy(doc, self._copy(doc))
