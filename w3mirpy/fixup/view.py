"""The fix pass: brings the files on disk in line with the record and the config, touching only what must change."""

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from w3mirpy.config.settings import Settings
from w3mirpy.dates import moment
from w3mirpy.events import Observer
from w3mirpy.fixup import renaming
from w3mirpy.reading import Drafting, Reader
from w3mirpy.store.names import Claims
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.store.tree import GENERATED, ORPHAN
from w3mirpy.store.whereabouts import Whereabouts
from w3mirpy.version import __version__

if TYPE_CHECKING:
    from w3mirpy.fixup.render import Renderer
    from w3mirpy.offline.view import Offline

Put = Callable[[str, str, Callable[[], bytes]], None]
"""Takes a generated file's path, a stamp that changes when its bytes do, and what makes those."""

_SHAPING = ("Ignore", "Fetch", "Ignore-RE", "Fetch-RE", "Ignore-Type", "Fetch-Type", "Strip-Query", "Header")


class View:
    def __init__(self, store: Store, settings: Settings, reader: Reader, observer: Observer) -> None:
        self._store, self._settings, self._reader, self._observer = store, settings, reader, observer
        self._where = Whereabouts(store, settings.scope)
        self._scope = self._where.with_former
        self.written = 0
        self.missing = 0
        """How many files were deleted that only the site can bring back."""
        self.lost = 0
        """How many files could not be made, as their originals are gone."""

    @cached_property
    def _offline(self) -> "Offline | None":
        if not self._settings.offline or self._settings.batch or self._settings.absolute_links:
            return None
        from w3mirpy.offline.view import Offline

        return Offline(self._settings, self._store)

    @cached_property
    def _renderer(self) -> "Renderer":
        from w3mirpy.fixup.render import Renderer

        return Renderer(self._store, self._settings, self._scope, self._reader, self._observer, self._offline)

    def must_rename(self) -> bool:
        return renaming.is_due(self._store, self._settings, self._scope)

    def _signature(self) -> list[object]:
        each = self._settings
        flags = each.noindex, each.fix_pdf, each.placeholders, each.remove_nomirror, each.absolute_links, each.batch
        rules = [[entry.key, entry.value] for entry in each.entries if entry.key in _SHAPING]
        return [__version__, *renaming.signature(each, self._scope), *flags, rules, each.offline]

    def drafting(self) -> Drafting | None:
        """What rewrites new pages as they arrive, unless the config asks for more than links."""
        each, store = self._settings, self._store
        if not each.fix or each.one_off or each.batch or each.header or each.remove_nomirror:
            return None
        from w3mirpy.fixup.drafts import Drafter

        if store.db.get("drafts") != self._signature():
            store.record.settle_drafts(None)
            store.db.set("drafts", self._signature())
        return Drafter(str(store.root), str(store.state), each.entries, self._scope.areas).draft

    def _check_drafts(self) -> None:
        if not (made_under := self._store.db.get("drafts")):
            return
        from w3mirpy.fixup.drafts import Expectations, is_as_expected
        from w3mirpy.fixup.links import Destinations

        expected, actual = Expectations(self._settings, self._scope), Destinations(self._store, self._scope)
        record = self._store.record
        wrong = (
            doc_id
            for doc_id, key, is_known in record.drafts_targets()
            if not is_as_expected(expected.at(key), actual.behind(record.get(doc_id)) if is_known else None)
        )
        # A draft runs all of its scripts.
        are_usable = made_under == self._signature() and not (self._offline and self._offline.sets_aside)
        record.settle_drafts(wrong if are_usable else None)
        self._store.db.set("drafts", None)

    def fix(self) -> None:
        store, db = self._store, self._store.db
        self._where.save()
        if self.must_rename():
            renaming.rename(store, self._settings, self._scope)
        is_whole = self._check_files()
        is_stale = db.get("view") != self._signature() or db.get("unfixed")
        is_stale = store.record.spread_moves() or is_stale or not is_whole or next(store.record.dirty(), None)
        if not is_stale:
            return
        db.set("unfixed", True)
        self._remove_orphans()
        offline = self._offline.fingerprint if self._offline else ""
        if (db.get("view"), db.get("offline", "")) != (self._signature(), offline):
            store.record.mark_all_dirty()
            db.set("view", self._signature())
            db.set("offline", offline)
        self._check_drafts()
        self._show_dirty()
        self._generate()
        db.set("unfixed", False)
        store.collect_garbage()

    def leave_as_served(self) -> None:
        """For `Fixup: off`: puts changed and missing files in place, and leaves their links to a later `fix`."""
        self._check_files()
        self._remove_orphans()
        for doc in self._store.record.dirty():
            file = self._store.tree.get(doc.name)
            if (
                doc.hash
                and not doc.twin
                and not (file and file.origin == doc.hash and self._store.tree.is_intact(file))
            ):
                self._show_as_served(doc)
            self._store.commit_if_due()
        if self._store.tree.changed:
            self._store.collect_garbage()

    def _check_files(self) -> bool:
        """Marks the documents whose files are missing or changed. Says whether the generated files are whole."""
        store, is_whole = self._store, True
        Claims(store, self._settings, self._scope).give_up_reserved()
        for file in store.tree.files():
            if file.run == store.tree.run or store.tree.is_intact(file):
                continue
            if file.source == GENERATED:
                is_whole = False
                continue
            doc = store.record.get(file.source)
            if (is_kept := store.objects.path(doc.hash)) or store.tree.exists(file):
                # Nothing could bring back the original of what has left the site.
                store.record.update(doc.id, dirty=bool(is_kept or not doc.gone))
                continue
            # With neither file nor original it is no longer in the mirror, and links to it must not dangle.
            self._observer.warning(f"{file.path} is missing{'; w3mir fetches it again' * (not doc.gone)}")
            self.missing += not doc.gone
            store.tree.assign(file.path, ORPHAN)
            for each in (doc, *(twin for twin in store.record.twins() if twin.twin == doc.id)):
                store.record.update(each.id, hash="", dirty=0, moved=1, checked=0, checked_at=0)
        return is_whole

    def _remove_orphans(self) -> None:
        """Those whose name another document has taken are left for it to replace."""
        store = self._store
        store.commit()
        for file in store.tree.sourceless(ORPHAN):
            if not store.tree.is_claimed(file.path):
                store.tree.remove(file)

    def _show_dirty(self) -> None:
        from w3mirpy.fixup.render import OriginalLostError
        from w3mirpy.fixup.writer import Writer

        def done(doc: Doc, was_written: bool) -> None:
            self._store.record.update(doc.id, dirty=0)
            self._count(doc, was_written)

        with contextlib.closing(Writer(self._store, done)) as writer:
            for doc in self._store.record.dirty():
                try:
                    data = None if doc.twin or not doc.hash or self._settings.batch else self._renderer.render(doc)
                    if data is not None and data != (original := self._renderer.original(doc)):
                        writer.write(doc, original, data)
                    elif doc.twin or not doc.hash or self._show_as_served(doc):
                        done(doc, False)
                except OriginalLostError:
                    self._note_lost(doc)
                self._store.commit_if_due()
            writer.finish()

    def _show_as_served(self, doc: Doc) -> bool:
        store = self._store
        if store.as_served(doc):
            store.tree.assign(doc.name, doc.id, doc.hash)
        elif temporary := store.objects.copy_out(doc.hash):
            store.tree.put(doc.name, temporary, doc.hash, doc.id, doc.hash, moment(doc.modified))
            self._count(doc, True)
        else:
            store.objects.drop(doc.hash)
            self._note_lost(doc)
            return False
        return True

    def _count(self, doc: Doc, was_written: bool) -> None:
        if was_written:
            self.written += 1
            self._observer.visited(doc.name, "written", routine=True)

    def _note_lost(self, doc: Doc) -> None:
        self.lost += 1
        if self.lost <= 10:
            self._observer.warning(f"{doc.name} stays as it is, since its original is lost; w3mir fetches it again")

    def _generate(self) -> None:
        store, tree = self._store, self._store.tree
        for file in tree.sourceless(GENERATED):
            tree.assign(file.path, ORPHAN)

        def put(path: str, stamp: str, make: Callable[[], bytes]) -> None:
            file = tree.get(path)
            if tree.is_claimed(path):
                return
            if file and file.origin == stamp and tree.is_intact(file):
                tree.assign(path, GENERATED)
            else:
                self.written += tree.put_bytes(path, make(), GENERATED, stamp)
                store.commit_if_due()

        if not self._settings.batch:
            self._renderer.generate(put)
        store.db.set("notes", self._offline.notes if self._offline else [])
        self._remove_orphans()
