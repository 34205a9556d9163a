"""The fix pass: brings the files on disk in line with the record and the config, touching only what must change."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from w3mirpy.base.dates import moment
from w3mirpy.base.events import FileWritten, Observer
from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.fixup import renaming, retyping
from w3mirpy.links import media
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.format1.signatures import files_signature
from w3mirpy.store.model import FileState, Resource
from w3mirpy.store.native_names import follow_disk
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store
from w3mirpy.store.tree import GENERATED, ORPHAN, File

# A quiet update needs none of the code that makes files, so that is imported late.
if TYPE_CHECKING:
    from w3mirpy.fixup.offline.fixer import Offline
    from w3mirpy.fixup.renderer import Renderer

_MOST_LOSSES_NAMED = 10


@dataclass
class FixCounts:
    written: int = 0
    missing: int = 0
    """How many files were deleted that only the site can bring back."""
    lost: int = 0
    """How many files could not be made, as their originals are gone."""


def fix_files(store: Store, settings: Settings, observer: Observer, stop: Stop) -> FixCounts:
    """Raises StoppedError, and the next fix carries on."""
    fixer = _Fixer(store, settings, observer, stop)
    fixer.fix()
    return fixer.counts


def leave_as_served(store: Store, settings: Settings, observer: Observer, stop: Stop) -> FixCounts:
    """For `Fixup: off`: puts changed and missing files in place, and leaves their links to a later fix."""
    fixer = _Fixer(store, settings, observer, stop)
    fixer.leave_as_served()
    return fixer.counts


class _Fixer:
    def __init__(self, store: Store, settings: Settings, observer: Observer, stop: Stop) -> None:
        self._store, self._settings, self._observer, self._stop = store, settings, observer, stop
        self._scope_history = ScopeHistory(store, settings.scope)
        self._scope = self._scope_history.link_scope
        self.counts = FixCounts()

    @cached_property
    def _offline(self) -> "Offline | None":
        if not self._settings.offline or self._settings.batch or self._settings.absolute_links:
            return None
        from w3mirpy.fixup.offline.fixer import Offline

        return Offline(self._settings, self._store, self._scope)

    def fix(self) -> None:
        store, state = self._store, self._store.state
        self._scope_history.save()
        follow_disk(store, self._settings, self._scope)
        if retyping.is_due(store):
            retyping.retype(store, NameAllocator(store, self._settings, self._scope))
        if renaming.is_due(store, self._settings, self._scope):
            renaming.rename(store, self._settings, self._scope)
        if not self._find_work():
            return
        from w3mirpy.fixup.prerendering import check_prerendered
        from w3mirpy.fixup.renderer import Renderer
        from w3mirpy.store.extractor import LinkExtractor

        state.fix_unfinished = True
        self._remove_orphans()
        self._mark_all_if_settings_changed()
        if state.prerendered_signature:
            # A pre-rendered page runs all of its scripts.
            are_usable = not (self._offline and self._offline.sets_aside)
            check_prerendered(store, self._settings, self._scope, are_usable=are_usable)
        with contextlib.closing(LinkExtractor(self._settings)) as extractor:
            renderer = Renderer(store, self._settings, self._scope, extractor, self._observer, self._offline)
            self._make_stale_files(renderer)
            self._generate(renderer)
        state.fix_unfinished = False
        store.collect_garbage()

    def leave_as_served(self) -> None:
        store = self._store
        self._check_files()
        self._remove_orphans()
        for resource in store.queries.with_file_to_make():
            file = store.tree.get(resource.copy.name)
            is_current = file and file.origin == resource.response.hash and store.tree.is_intact(file)
            if resource.has_own_file and not is_current:
                self._put_as_served(resource)
            self._checkpoint()
        if store.tree.changed:
            store.collect_garbage()

    def _checkpoint(self) -> None:
        self._store.commit_if_due()
        self._stop.check()

    def _find_work(self) -> bool:
        """Marks the files that must be made again, and says whether there is anything to do."""
        store = self._store
        are_generated_files_whole = self._check_files()
        has_stale_links = store.staleness.spread_to_referers()
        return (
            has_stale_links
            or not are_generated_files_whole
            or store.state.fix_unfinished
            or store.state.files_signature != files_signature(self._settings, self._scope)
            or next(store.queries.with_file_to_make(), None) is not None
        )

    def _mark_all_if_settings_changed(self) -> None:
        state, signature = self._store.state, files_signature(self._settings, self._scope)
        findings_before = state.script_findings
        # Asking for the fingerprint reads the scripts again if any has changed, and records the new findings.
        fingerprint = self._offline.fingerprint if self._offline else ""
        if findings_before and findings_before != state.script_findings:
            # A script that was only a download may now be one that a page runs, or the other way round.
            for script in self._store.queries.copies_of_type(media.SCRIPT):
                self._store.resources.set_file_state(script.id, FileState.STALE)
        if (state.files_signature, state.offline_fingerprint) != (signature, fingerprint):
            self._store.staleness.mark_all()
            state.files_signature, state.offline_fingerprint = signature, fingerprint

    def _check_files(self) -> bool:
        """Marks the resources whose files are missing or changed. Says whether the generated files are whole."""
        tree, are_generated_files_whole = self._store.tree, True
        NameAllocator(self._store, self._settings, self._scope).give_up_reserved()
        for file in tree.files():
            if file.run == tree.run or tree.is_intact(file):
                continue
            if file.source == GENERATED:
                are_generated_files_whole = False
            else:
                self._note_altered(file)
        return are_generated_files_whole

    def _note_altered(self, file: File) -> None:
        store = self._store
        resource = store.resources.get(file.source)
        has_original = store.objects.path(resource.response.hash) is not None
        if has_original or store.tree.exists(file):
            # Nothing could bring back the original of what has left the site.
            can_be_made = has_original or not resource.copy.gone
            store.resources.set_file_state(resource.id, FileState.STALE if can_be_made else FileState.CLEAN)
            return
        # With neither file nor original it is no longer in the mirror, and links to it must not dangle.
        if resource.copy.gone:
            self._observer.warning(f"{file.path} is missing")
        else:
            self._observer.warning(f"{file.path} is missing; w3mir fetches it again")
            self.counts.missing += 1
        store.tree.assign(file.path, ORPHAN)
        for each in (resource, *store.queries.sharers_of(resource.id)):
            store.resources.lose_copy(each.id)

    def _remove_orphans(self) -> None:
        """Those whose name another resource has taken are left for it to replace."""
        store = self._store
        store.commit()
        for file in store.tree.sourceless(ORPHAN):
            if not store.names.is_held_by_a_copy(file.path):
                store.tree.remove(file)

    def _make_stale_files(self, renderer: "Renderer") -> None:
        from w3mirpy.fixup.renderer import OriginalLostError
        from w3mirpy.fixup.writer import Writer

        with contextlib.closing(Writer(self._store, self._mark_clean)) as writer:
            for resource in self._store.queries.with_file_to_make():
                try:
                    is_rendered = resource.has_own_file and not self._settings.batch
                    data = renderer.render(resource) if is_rendered else None
                    if data is not None and data != renderer.original(resource):
                        writer.write(resource, renderer.original(resource), data)
                    elif not resource.has_own_file or self._put_as_served(resource):
                        self._mark_clean(resource, False)
                except OriginalLostError:
                    self._note_lost(resource)
                self._checkpoint()
            writer.finish()

    def _mark_clean(self, resource: Resource, was_written: bool) -> None:
        self._store.resources.set_file_state(resource.id, FileState.CLEAN)
        if was_written:
            self._note_written(resource)

    def _put_as_served(self, resource: Resource) -> bool:
        """Makes the file the original. Returns False if that is lost."""
        store, name, response = self._store, resource.copy.name, resource.response
        if store.as_served(resource):
            store.tree.assign(name, resource.id, response.hash)
        elif temporary := store.objects.copy_out(response.hash):
            store.tree.put(name, temporary, response.hash, resource.id, response.hash, moment(response.modified))
            self._note_written(resource)
        else:
            store.objects.drop(response.hash)
            self._note_lost(resource)
            return False
        return True

    def _note_written(self, resource: Resource) -> None:
        self.counts.written += 1
        self._observer.emit(FileWritten(resource.copy.name))

    def _note_lost(self, resource: Resource) -> None:
        self.counts.lost += 1
        if self.counts.lost <= _MOST_LOSSES_NAMED:
            name = resource.copy.name
            self._observer.warning(f"{name} stays as it is, since its original is lost; w3mir fetches it again")

    def _generate(self, renderer: "Renderer") -> None:
        """Every generated file becomes an orphan, unless it is asked for again."""
        store, tree = self._store, self._store.tree
        for file in tree.sourceless(GENERATED):
            tree.assign(file.path, ORPHAN)

        def put(path: str, stamp: str, make: Callable[[], bytes]) -> None:
            if store.names.is_held_by_a_copy(path):
                return
            file = tree.get(path)
            if file and file.origin == stamp and tree.is_intact(file):
                tree.assign(path, GENERATED)
                return
            if tree.put_bytes(path, make(), GENERATED, stamp):
                self.counts.written += 1
            self._checkpoint()

        if not self._settings.batch:
            renderer.generate(put)
        store.state.offline_notes = self._offline.notes if self._offline else []
        self._remove_orphans()
