"""What `Fixup: offline` adds to the mirror: edits to pages and scripts, and the files under `_w3mir/`."""

import hashlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.fixup.additions import nomirror_cuts
from w3mirpy.fixup.generated import Put
from w3mirpy.fixup.links import Destinations
from w3mirpy.fixup.offline import listing
from w3mirpy.fixup.offline.apps import assess_scripts, copy_at
from w3mirpy.links import media
from w3mirpy.links.model import Edit, Scan
from w3mirpy.links.scripts.pages import FILE_LIST, HELPER, Element, page_edits, script_elements
from w3mirpy.links.scripts.script import Script
from w3mirpy.links.splicing import splice
from w3mirpy.links.tags import value_of
from w3mirpy.scope import roles
from w3mirpy.scope.rules import Scope
from w3mirpy.store.model import Resource
from w3mirpy.store.state_model import ScriptFindings
from w3mirpy.store.store import Store

VERSION = "1"
"""Raised when pages, scripts or copies would come out differently."""
_HELPER_PARTS = (
    "addresses",
    "answers",
    "requests",
    "modules",
    "workers",
    "elements",
    "styles",
    "menus",
    "router",
    "guard",
    "main",
)
_PAGES_SAMPLED = 100
_PACKED_AHEAD = 4


@cache
def helper_script() -> bytes:
    """Returns the script that every page loads first, and that lets the site's own scripts work from disk."""
    parts = (Path(__file__).with_name("helper").joinpath(f"{name}.js").read_bytes() for name in _HELPER_PARTS)
    return b'// Written by w3mir (Fixup: offline).\n(() => {\n"use strict";\n\n%s})();\n' % b"\n".join(parts)


class Offline:
    """The part of one fix pass that makes a site's scripts work from disk."""

    def __init__(self, settings: Settings, store: Store, scope: Scope) -> None:
        self._settings, self._store = settings, store
        self._destinations = Destinations(store, scope)

    @cached_property
    def _findings(self) -> ScriptFindings:
        return assess_scripts(self._store, self._destinations, VERSION)

    @cached_property
    def _set_aside(self) -> frozenset[str]:
        return frozenset(self._findings.set_aside)

    @property
    def fingerprint(self) -> str:
        """A text that changes whenever all pages must be made again."""
        return hashlib.sha256(repr((VERSION, self._findings.set_aside)).encode() + helper_script()).hexdigest()

    @property
    def sets_aside(self) -> bool:
        """Whether there are scripts that pages must not run."""
        return bool(self._set_aside)

    @property
    def notes(self) -> list[str]:
        """What the report says about the scripts."""
        return self._findings.notes

    def edits(self, resource: Resource, data: bytes, scan: Scan) -> list[Edit]:
        """Returns the edits that make a page load the helper, and not the scripts that are set aside."""

        def is_set_aside(element: Element) -> bool:
            if not self._set_aside:
                return False
            source = value_of(element.attributes, b"src").decode(errors="replace")
            return bool(source) and copy_at(self._destinations, scan.base or resource.url, source) in self._set_aside

        if resource.response.type != media.HTML:
            return []
        return page_edits(resource.copy.name, data, scan, is_set_aside, rendered=self._settings.render)

    @cached_property
    def _guessed_ids(self) -> set[int]:
        return self._store.graph.guessed_ids()

    def is_run(self, script: Resource) -> bool:
        """Tells whether a page may run the script. One that is only linked to is a download, and stays as served."""
        named_as = script.discovery.roles
        return not named_as or bool(named_as & roles.FOR_DISPLAY) or script.id in self._guessed_ids

    def script(self, resource: Resource, data: bytes) -> bytes:
        """Returns a script as it must be to run from disk.

        A module stays as it is, since from disk it is its script copy that runs.
        """
        script = Script(data, rendered=self._settings.render)
        return data if script.is_module else splice(data, script.edits(resource.copy.name))

    def generate(self, put: Put) -> None:
        """Puts the script copies, the helper and the list of files into the mirror."""
        pages = self._findings.reads_pages or self._pages_read_pages()
        has_script_copy = partial(listing.needs_copy, guessed=self._store.graph.guessed_ids(), pages=pages)
        self._put_copies(put, filter(has_script_copy, self._store.queries.copies()))
        files = listing.file_list(self._store, self._destinations, has_script_copy, rendered=self._settings.render)
        for path, data in ((HELPER, helper_script()), (FILE_LIST, files)):
            put(path, hashlib.sha256(data).hexdigest(), partial(bytes, data))

    def _put_copies(self, put: Put, resources: Iterable[Resource]) -> None:
        """A few copies are compressed while the next is read and the last is written."""
        store = self._store
        waiting: deque[tuple[str, str, Callable[[], bytes]]] = deque()
        with ThreadPoolExecutor(2) as packer:
            for resource in resources:
                if resource.copy.shares_file_with or not resource.copy.name or not store.has_original(resource):
                    continue
                path = listing.copy_path(resource.copy.name)
                response, options = resource.response, f"{self._settings.remove_nomirror} {self._settings.render}"
                stamp = f"{VERSION} {response.hash} {response.type} {response.charset} {options}"
                if (file := store.tree.get(path)) and file.origin == stamp:
                    put(path, stamp, partial(self._packed_copy, resource))
                    continue
                waiting.append((path, stamp, packer.submit(listing.packed_copy, resource, self._copy(resource)).result))
                if len(waiting) > _PACKED_AHEAD:
                    put(*waiting.popleft())
            while waiting:
                put(*waiting.popleft())

    def _pages_read_pages(self) -> bool:
        """Such a script is in a site's template or near its top, so the first pages tell."""
        pages = self._store.queries.copies_of_type(media.HTML)
        return any(
            Script(element.text).reads_pages
            for resource in itertools.islice(pages, _PAGES_SAMPLED)
            for element in script_elements(self._store.original(resource) or b"")
        )

    def _copy(self, resource: Resource) -> bytes:
        data = self._store.original(resource) or b""
        if resource.response.type == media.SCRIPT:
            data = splice(data, Script(data, rendered=self._settings.render).module_edits(resource.copy.name))
        elif resource.response.type in media.PAGES and self._settings.remove_nomirror:
            data = splice(data, nomirror_cuts(data))
        return data

    def _packed_copy(self, resource: Resource) -> bytes:
        return listing.packed_copy(resource, self._copy(resource))
