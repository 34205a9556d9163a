"""Lists a mirror's snapshots, or describes one."""

from dataclasses import dataclass
from pathlib import Path

from w3mirpy.base.errors import DamageError
from w3mirpy.config.settings import Entry
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.history.manifest import ManifestHead
from w3mirpy.outputs.history.snapshots import MANIFEST, NONE_YET, Snapshots
from w3mirpy.outputs.seals import signing
from w3mirpy.store.store import reading

__all__ = ["NONE_YET", "DamagedSnapshot", "SnapshotDetails", "SnapshotSummary", "describe_snapshot", "list_snapshots"]


@dataclass(frozen=True)
class SnapshotSummary:
    """What a snapshot says of itself, and which seal files it has. Those have not been checked."""

    number: int
    head: ManifestHead
    is_signed: bool
    is_timestamped: bool


@dataclass(frozen=True)
class DamagedSnapshot:
    """A snapshot whose manifest cannot be read."""

    number: int
    problem: str


@dataclass
class SnapshotDetails:
    """One snapshot in full. If it is damaged, `problem` says how, and what could not be read is left out."""

    summary: SnapshotSummary
    manifest: Path
    seal: str | None = None
    """Who signed it and when it was dated, or an empty text."""
    config: tuple[Entry, ...] = ()
    problem: str = ""


def list_snapshots(place: MirrorPlace) -> list[SnapshotSummary | DamagedSnapshot]:
    """Returns the snapshots that are kept, oldest first."""
    listed: list[SnapshotSummary | DamagedSnapshot] = []
    with reading(place.root()) as store:
        snapshots = Snapshots(store)
        for number in snapshots.numbers:
            try:
                listed.append(_summary(snapshots, number))
            except DamageError as error:
                store.check_not_overtaken()
                listed.append(DamagedSnapshot(number, str(error)))
    return listed


def describe_snapshot(place: MirrorPlace, name: str) -> SnapshotDetails:
    """Checks and describes the snapshot that a number, a date or `latest` names.

    Raises MirrorError if there is none, or if its manifest is damaged.
    """
    with reading(place.root()) as store:
        snapshots = Snapshots(store)
        number = snapshots.find(name)
        snapshots.check_files(number)
        details = SnapshotDetails(_summary(snapshots, number), snapshots.folder(number) / MANIFEST)
        try:
            details.seal = snapshots.check_seal(number)
            details.config = snapshots.config(number).entries
        except DamageError as error:
            store.check_not_overtaken()
            details.problem = str(error)
        return details


def _summary(snapshots: Snapshots, number: int) -> SnapshotSummary:
    folder = snapshots.folder(number)
    return SnapshotSummary(
        number,
        snapshots.head(number),
        is_signed=(folder / (MANIFEST + signing.SIGNATURE)).exists(),
        is_timestamped=(folder / (MANIFEST + signing.TIMESTAMP)).exists(),
    )
