"""Decides which of a mirror's scripts can run from disk, and which must be set aside to keep their pages readable."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy import limits
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import media
from w3mirpy.offline.chunks import chunk_names
from w3mirpy.offline.scripts import Script
from w3mirpy.scope import roles, urls
from w3mirpy.store.guesses import missing_scripts
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store


class Verdict(NamedTuple):
    set_aside: list[str]
    """The names of the scripts that pages must not run."""
    notes: list[str]
    reads_pages: bool
    """Whether a script loads pages and takes them apart."""


def copy_at(destinations: Destinations, base: str, reference: str) -> str:
    """The name of the file that a reference leads to, if any."""
    try:
        found = destinations.of(urls.join(base, reference))
    except ValueError:
        return ""
    return found.name if found else ""


def _scripts(store: Store) -> Iterator[Doc]:
    return (doc for doc in store.record.copies() if doc.type == media.SCRIPT and doc.size <= limits.PARSED_SIZE)


def verdict_on(store: Store, destinations: Destinations, version: str) -> Verdict:
    """It is kept in the record, so that a run in which no script changed reads none."""
    state = hashlib.sha256(version.encode())
    for doc in _scripts(store):
        state.update(f"{doc.url} {doc.hash} {doc.roles} {doc.name}\n".encode(errors="replace"))
    stamp, *kept = store.db.get("scripts", [""])
    if stamp == state.hexdigest():
        return Verdict(*kept)
    verdict = _Judge(store, destinations).verdict()
    if store.db.writable:
        store.db.set("scripts", [state.hexdigest(), *verdict])
    return verdict


class _Judge:
    def __init__(self, store: Store, destinations: Destinations) -> None:
        self._store, self._destinations = store, destinations
        self._routers: list[Doc] = []
        self._faults: dict[Doc, str] = {}
        self._incomplete: dict[Doc, str] = {}
        self._missing: list[str] = []
        self._importers: dict[str, list[Doc]] = {}

    def verdict(self) -> Verdict:
        reads_pages = False
        for doc in _scripts(self._store):
            script = Script(self._store.original(doc) or b"")
            reads_pages = reads_pages or script.reads_pages
            if script.needs_address:
                self._examine(doc, script)
        # A bundle that lacks most of its parts does harm only if it draws the whole page.
        app_folders = {urls.folder(doc.url) for doc in self._routers}
        self._faults |= {doc: why for doc, why in self._incomplete.items() if urls.folder(doc.url) in app_folders}
        self._blame_importers()
        started = {doc: why for doc, why in self._faults.items() if doc.roles & roles.REQUISITE}
        stopped = tuple({urls.folder(doc.url) for doc in started})
        self._missing += missing_scripts(self._store.db)
        notes = [self._note_on(doc) for doc in self._routers if not doc.url.startswith(stopped)]
        for why, doc in {why: doc for doc, why in reversed(started.items())}.items():
            notes.append(f"{doc.name}: set aside, so its pages are readable but lack what it does: {why}")
        return Verdict(sorted(doc.name for doc in self._faults), notes, reads_pages)

    def _note_on(self, router: Doc) -> str:
        nearby = urls.join(router.url, "..")
        if missing := sorted({_leaf(url) for url in self._missing if url.startswith(nearby)}):
            more = f" and {len(missing) - 1} more" * (len(missing) > 1)
            return f"{router.name}: this app runs from disk, but not on pages that need the missing {missing[0]}{more}"
        return f"{router.name}: this app works from disk"

    def _examine(self, doc: Doc, script: Script) -> None:
        if script.is_router:
            self._routers.append(doc)
        if script.unreadable and (script.is_router or script.is_module):
            self._faults[doc] = f"{doc.name} could not be read as JavaScript"
        for specifier in script.imports():
            if not specifier.startswith((".", "/")):
                continue
            if imported := copy_at(self._destinations, doc.url, specifier):
                self._importers.setdefault(imported, []).append(doc)
            else:
                self._faults[doc] = f"{doc.name} needs {specifier}, which is not in the mirror"
        if wanted := set(map(_leaf, chunk_names(script.data))):
            linked = (self._store.record.get(target) for target, _ in self._store.record.links(doc.id))
            missing = wanted - {_leaf(each.url) for each in linked if each.hash or each.target}
            self._missing += (urls.folder(doc.url) + name for name in missing)
            if len(missing) > len(wanted) / 2:
                self._incomplete[doc] = f"{len(missing)} of its {len(wanted)} parts are not in the mirror"

    def _blame_importers(self) -> None:
        pending = list(self._faults)
        while pending:
            doc = pending.pop()
            for importer in self._importers.get(doc.name, ()):
                if importer not in self._faults:
                    self._faults[importer] = self._faults[doc]
                    pending.append(importer)


def _leaf(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]
