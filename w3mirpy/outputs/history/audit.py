"""Checks a mirror's snapshots: their files, the chain from each to the one before, their seals and their objects."""

from collections.abc import Iterator
from dataclasses import dataclass

from w3mirpy.base.errors import DamageError
from w3mirpy.outputs.history.snapshots import LISTING, MANIFEST, Snapshots
from w3mirpy.outputs.remarks import Remark, RemarkKind
from w3mirpy.store.history import ScratchLines
from w3mirpy.store.objects import file_digest
from w3mirpy.store.repairs import Suspects
from w3mirpy.store.store import Store


def audit(store: Store, suspects: Suspects) -> Iterator[Remark]:
    """Yields the damage to each snapshot, and then who sealed the sound ones. A mirror without history yields none.

    What a run may be able to repair is added to `suspects`.
    """
    snapshots, seen = Snapshots(store), ScratchLines()
    seals: dict[int, str] = {}
    for number in snapshots.numbers:
        try:
            seals[number] = _check_manifest(snapshots, number)
            for problem in _check_objects(snapshots, number, seen, suspects):
                seals.pop(number, None)
                yield Remark(RemarkKind.DAMAGED, problem)
        except DamageError as error:
            seals.pop(number, None)
            yield Remark(RemarkKind.DAMAGED, str(error))
    if snapshots.numbers and snapshots.numbers[0] > 1:
        yield Remark(RemarkKind.NOTE, f"the history here begins with snapshot {snapshots.numbers[0]}")
    for series in _series(seals):
        yield Remark(RemarkKind.NOTE, str(series))


def _check_manifest(snapshots: Snapshots, number: int) -> str:
    head, seal = snapshots.head(number), snapshots.check_seal(number)
    snapshots.check_files(number)
    with snapshots.reading(number) as folder:
        previous = snapshots.folder(number - 1) / MANIFEST
        if (
            number - 1 in snapshots.numbers
            and previous.is_file()
            and file_digest(str(previous)) != head.previous_sha256
        ):
            raise DamageError(f"the chain is broken: snapshot {number} was made after another snapshot {number - 1}")
        if number == snapshots.numbers[0]:
            snapshots.base(number)
        if (folder / LISTING).exists() and file_digest(str(folder / LISTING)) != head.listing_sha256:
            raise ValueError(f"its {LISTING} was altered")
    return seal


def _check_objects(snapshots: Snapshots, number: int, seen: ScratchLines, suspects: Suspects) -> Iterator[str]:
    objects, is_registered = snapshots.store.objects, bool(snapshots.ledger.hashes(number))
    for hash, what in snapshots.objects(number):
        if not seen.get(hash):
            seen.put(hash, "checked")
            if is_registered and not snapshots.ledger.is_pinned(hash):
                suspects.unpinned.add(hash)
                yield f"the record has forgotten that snapshot {number} needs the copy of {what}"
            if not objects.is_sound(hash):
                suspects.objects.add(hash)
                path = objects.path(hash)
                fate = f"was altered ({path})" if path else "is missing"
                yield f"snapshot {number} is damaged: the copy of {what} {fate}"


@dataclass
class _Series:
    """Consecutive snapshots with one signer, of which all or none are timestamped."""

    first: int
    last: int
    signer: str
    last_stamp: str

    def goes_on_with(self, number: int, signer: str, stamp: str) -> bool:
        return number == self.last + 1 and signer == self.signer and bool(stamp) == bool(self.last_stamp)

    def __str__(self) -> str:
        if self.first == self.last:
            which, stamped = f"snapshot {self.first}", "timestamped"
        else:
            which, stamped = f"snapshots {self.first} to {self.last}", "timestamped, the last"
        line = f"{which}: {self.signer or 'unsigned'}"
        return f"{line}, {stamped} {self.last_stamp}" if self.last_stamp else line


def _series(seals: dict[int, str]) -> list[_Series]:
    """Groups the snapshots by their seals, so that a change of key stands out."""
    found: list[_Series] = []
    for number, seal in seals.items():
        signer, _, stamp = seal.partition("timestamped ")
        signer = signer.rstrip(", ")
        if found and found[-1].goes_on_with(number, signer, stamp):
            found[-1].last, found[-1].last_stamp = number, stamp
        else:
            found.append(_Series(number, number, signer, stamp))
    return found
