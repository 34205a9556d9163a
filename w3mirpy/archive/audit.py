"""Checks a mirror's snapshots: their files, the chain from each to the one before, their seals and their objects."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

from w3mirpy.archive.snapshots import LISTING, MANIFEST, DamageError, Snapshots
from w3mirpy.store.history import Shelf
from w3mirpy.store.objects import file_digest
from w3mirpy.store.store import Store


def audit(store: Store) -> Iterator[tuple[bool, str]]:
    """Each finding, and whether it is damage. Nothing, if the mirror has no history."""
    snapshots, seen = Snapshots(store), Shelf()
    seals: list[tuple[int, str]] = []
    for number in snapshots.numbers:
        try:
            seals.append((number, _check_manifest(snapshots, number)))
            for problem in _check_objects(snapshots, number, seen):
                seals = [each for each in seals if each[0] != number]
                yield True, problem
        except DamageError as error:
            seals = [each for each in seals if each[0] != number]
            yield True, str(error)
    if snapshots.numbers and snapshots.numbers[0] > 1:
        yield False, f"the history here begins with snapshot {snapshots.numbers[0]}"
    for message in _summary(seals):
        yield False, message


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


def _check_objects(snapshots: Snapshots, number: int, seen: Shelf) -> Iterator[str]:
    objects = snapshots.store.objects
    for hash, what in snapshots.objects(number):
        if not seen.get(hash):
            seen.put(hash, "checked")
            try:
                deque(objects.chunks(hash), maxlen=0)
            except LookupError:
                fate = f"was altered ({path})" if (path := objects.path(hash)) else "is missing"
                yield f"snapshot {number} is damaged: the copy of {what} {fate}"


def _summary(seals: list[tuple[int, str]]) -> Iterator[str]:
    """A line for each run of snapshots with one signer, so that a change of key stands out."""
    parts = ((number, *seal.partition("timestamped ")[::2]) for number, seal in seals)
    runs = groupby(enumerate(parts), lambda each: (each[1][0] - each[0], each[1][1].rstrip(", "), bool(each[1][2])))
    for (_, signer, _), run in runs:
        members = [member for _, member in run]
        first, (last, _, stamp) = members[0][0], members[-1]
        which, latest = (f"snapshots {first} to {last}", ", the last") if first < last else (f"snapshot {first}", "")
        yield f"{which}: {signer or 'unsigned'}" + f", timestamped{latest} {stamp}" * bool(stamp)
