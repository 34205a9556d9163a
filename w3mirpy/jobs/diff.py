"""Compares two snapshots.

Each is named by a number, a date or `latest`. Without a name, the new one is the latest, and the old one is the one
before the new. The observer hears if either is partial.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.history.changes import ChangeKind, Comparison, VisibleContent
from w3mirpy.outputs.history.manifest import ManifestHead, SnapshotEntry
from w3mirpy.outputs.history.snapshots import Snapshots
from w3mirpy.scope import made_up
from w3mirpy.store.store import reading


@dataclass(frozen=True)
class Change:
    """A document that was added, modified or deleted."""

    kind: ChangeKind
    url: str


@dataclass(frozen=True)
class Side:
    """A document as one of the two snapshots has it."""

    snapshot: ManifestHead | None
    """None for the time before the first snapshot."""
    url: str | None
    """None if the document was not on the site."""
    content: VisibleContent


@dataclass(frozen=True)
class Changed:
    """One document before and after."""

    old: Side
    new: Side


@dataclass(frozen=True)
class Unchanged:
    """A document in which nothing has changed that counts."""

    has_other_markup: bool


def changes(
    place: MirrorPlace, old_name: str | None, new_name: str | None, observer: Observer, *, any_byte: bool = False
) -> Iterator[Change]:
    """Yields each document that differs. Without `any_byte`, only a page's visible text and links count."""
    with reading(place.root()) as store:
        snapshots = Snapshots(store)
        comparison = Comparison(snapshots, *_numbers(snapshots, old_name, new_name, observer))
        for before, after in comparison.pairs():
            kind = comparison.change((before, after), any_byte=any_byte)
            entry = after or before
            if kind and entry:
                yield Change(kind, made_up.shown_url(entry.url))


def snapshot_of_last_run(place: MirrorPlace) -> str | None:
    """Returns the name of the snapshot that the last run took, or None if it found nothing changed.

    Raises MirrorError if the mirror has no snapshots.
    """
    with reading(place.root(), brief=True) as store:
        Snapshots(store).find("latest")
        number = store.state.snapshot_of_last_run
    return None if number is None else str(number)


def change_at(
    place: MirrorPlace,
    old_name: str | None,
    new_name: str | None,
    url: str,
    observer: Observer,
    *,
    any_byte: bool = False,
) -> Changed | Unchanged:
    """Compares the document that a URL or a local name stands for. With `any_byte`, its source is compared."""
    with reading(place.root()) as store:
        snapshots = Snapshots(store)
        old, new = _numbers(snapshots, old_name, new_name, observer)
        comparison = Comparison(snapshots, old, new)
        pair = comparison.pair_at(url)
        if not comparison.change(pair, any_byte=any_byte):
            return Unchanged(has_other_markup=bool(comparison.change(pair, any_byte=True)))

        def side(number: int, entry: SnapshotEntry | None) -> Side:
            head = snapshots.head(number) if number else None
            url = made_up.shown_url(entry.url) if entry else None
            return Side(head, url, comparison.content(entry, as_source=any_byte))

        before, after = pair
        return Changed(side(old, before), side(new, after))


def _numbers(snapshots: Snapshots, old_name: str | None, new_name: str | None, observer: Observer) -> tuple[int, int]:
    new = snapshots.find("latest" if new_name is None else new_name)
    old = new - 1 if old_name is None else snapshots.find(old_name)
    if old and old not in snapshots.numbers:
        raise MirrorError(f"only snapshot {new} is kept, so there is nothing to compare it with")
    for number in sorted({old, new} - {0}):
        if snapshots.head(number).is_partial:
            observer.notice(f"snapshot {number} is partial: the site may have had changes that it lacks")
    return old, new
