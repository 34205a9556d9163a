"""Verifies a mirror, whose record says what it should hold."""

from collections.abc import Iterator, Mapping

from w3mirpy.archive.audit import audit
from w3mirpy.store.store import Store
from w3mirpy.store.tree import ORPHAN
from w3mirpy.verify.check import DAMAGED, NOTE, Check, Finding, Totals
from w3mirpy.verify.trees import Folder


class _Hashes(Mapping[str, str]):
    """Asks the record each time, so that memory does not grow with the mirror."""

    def __init__(self, store: Store) -> None:
        self._tree = store.tree

    def __getitem__(self, path: str) -> str:
        if not (file := self._tree.get(path)) or file.source == ORPHAN:
            raise KeyError(path)
        return file.hash

    def __iter__(self) -> Iterator[str]:
        return (file.path for file in self._tree.files())

    def __len__(self) -> int:
        return sum(1 for _ in self)


def is_fixed(store: Store) -> bool:
    return not any(doc.hash and not doc.twin for doc in store.record.dirty())


def verify_mirror(store: Store, totals: Totals) -> Iterator[Finding]:
    if not is_fixed(store):
        yield Finding(NOTE, "some links are not made local yet; w3mfix does that")
    yield from Check(Folder(store.root), _Hashes(store), totals).findings()
    if totals.unsound:
        # A run trusts a file whose size and date are right, which decay does not change.
        store.note_damaged(totals.unsound)
    for is_damage, message in audit(store):
        yield Finding(DAMAGED if is_damage else NOTE, message)
