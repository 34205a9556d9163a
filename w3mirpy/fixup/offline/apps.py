"""Decides which of a mirror's scripts can run from disk, and which must be set aside to keep their pages readable."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import media
from w3mirpy.links.scripts.chunks import chunk_names
from w3mirpy.links.scripts.script import Script
from w3mirpy.scope import roles, urls
from w3mirpy.store.model import Resource
from w3mirpy.store.state_model import ScriptFindings
from w3mirpy.store.store import Store


def copy_at(destinations: Destinations, base: str, reference: str) -> str:
    """Returns the name of the file that a reference leads to, or an empty text."""
    try:
        found = destinations.of(urls.join(base, reference))
    except ValueError:
        return ""
    return found.name if found else ""


def _scripts(store: Store) -> Iterator[Resource]:
    return (
        resource
        for resource in store.queries.copies_of_type(media.SCRIPT)
        if resource.response.size <= limits.PARSED_SIZE
    )


def assess_scripts(store: Store, destinations: Destinations, version: str) -> ScriptFindings:
    """Reads the mirror's scripts.

    The result is kept in the record, so that a run in which no script changed reads none.
    """
    state = hashlib.sha256(version.encode())
    for resource in _scripts(store):
        line = f"{resource.url} {resource.response.hash} {resource.discovery.roles} {resource.copy.name}\n"
        state.update(line.encode(errors="replace"))
    stamp = state.hexdigest()
    findings = store.state.script_findings
    if not findings or findings.stamp != stamp:
        findings = _Assessor(store, destinations).findings(stamp)
        if store.is_writable:
            store.state.script_findings = findings
    return findings


class _Fault(NamedTuple):
    """A script that cannot run from disk, and why not."""

    script: Resource
    cause: str


class _Assessor:
    def __init__(self, store: Store, destinations: Destinations) -> None:
        self._store, self._destinations = store, destinations
        self._routers: list[Resource] = []
        self._faults: dict[int, _Fault] = {}
        """By the script's id."""
        self._incomplete: list[_Fault] = []
        self._missing: list[str] = []
        self._importers: dict[str, list[Resource]] = {}

    def findings(self, stamp: str) -> ScriptFindings:
        reads_pages = False
        for resource in _scripts(self._store):
            script = Script(self._store.original(resource) or b"")
            reads_pages = reads_pages or script.reads_pages
            if script.needs_address:
                self._examine(resource, script)
        # A bundle that lacks most of its parts does harm only if it draws the whole page.
        app_folders = {urls.folder(resource.url) for resource in self._routers}
        for fault in self._incomplete:
            if urls.folder(fault.script.url) in app_folders:
                self._faults[fault.script.id] = fault
        self._blame_importers()
        loaded_by_pages = [fault for fault in self._faults.values() if fault.script.discovery.roles & roles.REQUISITE]
        stopped = tuple({urls.folder(fault.script.url) for fault in loaded_by_pages})
        self._missing += self._store.queries.missing_scripts()
        notes = [self._note_on(resource) for resource in self._routers if not resource.url.startswith(stopped)]
        first_by_cause = {fault.cause: fault.script for fault in reversed(loaded_by_pages)}
        for cause, resource in first_by_cause.items():
            notes.append(f"{resource.copy.name}: set aside, so its pages are readable but lack what it does: {cause}")
        set_aside = sorted(fault.script.copy.name for fault in self._faults.values())
        return ScriptFindings(stamp, set_aside, notes, reads_pages)

    def _note_on(self, router: Resource) -> str:
        nearby = urls.join(router.url, "..")
        if missing := sorted({_leaf(url) for url in self._missing if url.startswith(nearby)}):
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            exception = f"not on pages that need the missing {missing[0]}{more}"
            return f"{router.copy.name}: this app runs from disk, but {exception}"
        return f"{router.copy.name}: this app works from disk"

    def _examine(self, resource: Resource, script: Script) -> None:
        if script.is_router:
            self._routers.append(resource)
        if script.unreadable and (script.is_router or script.is_module):
            self._faults[resource.id] = _Fault(resource, f"{resource.copy.name} could not be read as JavaScript")
        for specifier in script.imports():
            if not specifier.startswith((".", "/")):
                continue
            if imported := copy_at(self._destinations, resource.url, specifier):
                self._importers.setdefault(imported, []).append(resource)
            else:
                cause = f"{resource.copy.name} needs {specifier}, which is not in the mirror"
                self._faults[resource.id] = _Fault(resource, cause)
        if wanted := set(map(_leaf, chunk_names(script.data))):
            linked = (self._store.resources.get(target) for target, _ in self._store.links.targets(resource.id))
            missing = wanted - {_leaf(each.url) for each in linked if each.has_copy or each.response.target}
            self._missing += (urls.folder(resource.url) + name for name in missing)
            if len(missing) > len(wanted) / 2:
                cause = f"{len(missing)} of its {len(wanted)} parts are not in the mirror"
                self._incomplete.append(_Fault(resource, cause))

    def _blame_importers(self) -> None:
        pending = list(self._faults.values())
        while pending:
            script, cause = pending.pop()
            for importer in self._importers.get(script.copy.name, ()):
                if importer.id not in self._faults:
                    self._faults[importer.id] = _Fault(importer, cause)
                    pending.append(self._faults[importer.id])


def _leaf(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]
