"""Verifies a mirror, whose record says what it should hold."""

import itertools
from collections.abc import Iterator, Mapping

from w3mirpy.outputs.history.audit import audit
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.outputs.remarks import FAULTS, Remark, RemarkKind
from w3mirpy.outputs.verify.check import FileChecker, Totals
from w3mirpy.outputs.verify.sources import Folder
from w3mirpy.store.database import RECORD, damaged_record
from w3mirpy.store.repairs import Suspects, leave_for_next_run
from w3mirpy.store.store import Store


class _Hashes(Mapping[str, str]):
    """Asks the record each time, so that memory does not grow with the mirror."""

    def __init__(self, reader: MirrorReader, unplaced: set[str]) -> None:
        self._reader, self._unplaced = reader, unplaced

    def __getitem__(self, path: str) -> str:
        file = self._reader.file(path)
        if not file:
            raise KeyError(path)
        return file.hash

    def __iter__(self) -> Iterator[str]:
        return (file.path for file in self._reader.files() if file.path not in self._unplaced)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def verify_mirror(reader: MirrorReader, totals: Totals) -> Iterator[Remark]:
    """Checks the record, every file and its links, the originals and the snapshots.

    The next run is told what to repair. Raises DamageError if the record cannot be trusted, and OvertakenError in place
    of a fault that an update may have caused.
    """
    store, suspects = reader.store, Suspects(files=totals.unsound)
    if problem := store.record_damage():
        raise damaged_record(reader.root, problem)
    checks = _file_remarks(reader, totals), _original_remarks(store, suspects), _scan_remarks(store, suspects)
    for remark in itertools.chain(*checks, audit(store, suspects)):
        if remark.kind in (*FAULTS, RemarkKind.UNFINISHED):
            store.check_not_overtaken()
        yield remark
    totals.can_be_repaired = bool(suspects.lines())
    leave_for_next_run(store, suspects)


def _was_stopped(reader: MirrorReader) -> bool:
    """Says whether the last run or fix ended before it had brought the files in line with the record."""
    store, state = reader.store, reader.store.state
    if state.fix_unfinished or not state.config:
        return True
    if state.unfinished_scope and not state.last_run:
        return True
    if (state.unfinished_scope or state.prerendered_signature) and not reader.is_fixed():
        return True
    to_make = store.queries.with_file_to_make()
    return any(each.has_own_file and not reader.file(each.copy.name) for each in to_make)


def _file_remarks(reader: MirrorReader, totals: Totals) -> Iterator[Remark]:
    unplaced = reader.store.tree.unplaced()
    remarks = FileChecker(Folder(reader.root), _Hashes(reader, unplaced), totals).remarks()
    if unplaced or _was_stopped(reader):
        yield Remark(RemarkKind.UNFINISHED, "the last run was stopped, so links were not checked; w3mir carries on")
        # Pages are written on the guess that what they link to will come.
        yield from (remark for remark in remarks if remark.kind is not RemarkKind.DANGLING)
        return
    if reader.store.state.unfinished_scope:
        yield Remark(RemarkKind.NOTE, "the last pass is not finished; w3mir carries on with it")
    if not reader.is_fixed():
        yield Remark(RemarkKind.NOTE, "some links are not made local yet; w3mfix does that")
    yield from remarks


def _original_remarks(store: Store, suspects: Suspects) -> Iterator[Remark]:
    """A file that is as served is its own original, and has been checked as a file."""
    for resource in store.queries.copies():
        hash, file = resource.response.hash, store.tree.get(resource.copy.name)
        if (file and file.hash == hash) or store.objects.is_sound(hash):
            continue
        what = f"the original of {resource.copy.name or resource.url}"
        if resource.copy.gone and not store.objects.path(hash):
            yield Remark(RemarkKind.NOTE, f"{what} is lost, and the site no longer has it")
        else:
            yield _object_fault(store, hash, what, suspects)
    for change in store.held:
        if change.response.hash and not store.objects.is_sound(change.response.hash):
            what = f"the held version of {store.resources.get(change.resource_id).url}"
            yield _object_fault(store, change.response.hash, what, suspects)


def _object_fault(store: Store, hash: str, what: str, suspects: Suspects) -> Remark:
    suspects.objects.add(hash)
    return Remark(RemarkKind.DAMAGED if store.objects.path(hash) else RemarkKind.MISSING, what)


def _scan_remarks(store: Store, suspects: Suspects) -> Iterator[Remark]:
    for source in store.damaged_scans():
        suspects.scans.append(source)
        yield Remark(RemarkKind.DAMAGED, f"{RECORD}: the links of {store.resources.get(abs(source)).url}")
