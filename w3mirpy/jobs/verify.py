"""Checks a mirror, a disc as an image, zip file or folder, or a WACZ."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from w3mirpy.base.events import Observer, Step
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.disc.files import OWN_FOLDER
from w3mirpy.outputs.export.wacz_package import PACKAGE
from w3mirpy.outputs.reader import open_mirror
from w3mirpy.outputs.remarks import FAULTS, Remark, RemarkKind
from w3mirpy.outputs.verify import sources, sums
from w3mirpy.outputs.verify.check import Totals
from w3mirpy.outputs.verify.disc import verify_disc
from w3mirpy.outputs.verify.mirror import verify_mirror
from w3mirpy.outputs.verify.wacz import verify_wacz
from w3mirpy.store.database import is_mirror

__all__ = ["FAULTS", "RemarkKind", "Verification", "verify"]


@dataclass(frozen=True)
class Verification:
    """A check that goes on as `remarks` is read. `totals` is final once that is used up."""

    remarks: Iterator[Remark]
    totals: Totals


def verify(place: MirrorPlace, observer: Observer) -> Verification:
    """Checks what is at `place.directory`, which may also be the file of a disc or a WACZ."""
    totals = Totals()
    if _is_disc(place.directory):
        return Verification(_disc_remarks(place.directory, totals), totals)
    return Verification(_mirror_remarks(place.root(), totals, observer), totals)


def _is_disc(path: Path) -> bool:
    if not path.is_dir():
        return True
    # A mirrored site may have a SHA256SUMS of its own.
    return not is_mirror(path) and any((path / name).exists() for name in (sums.NAME, OWN_FOLDER))


def _disc_remarks(path: Path, totals: Totals) -> Iterator[Remark]:
    with sources.opened(path) as source:
        is_wacz = source.has(PACKAGE) and not source.has(sums.NAME)
        yield from verify_wacz(source, totals) if is_wacz else verify_disc(source, totals)


def _mirror_remarks(root: Path, totals: Totals, observer: Observer) -> Iterator[Remark]:
    with open_mirror(root) as reader:
        files, _ = reader.store.queries.files_and_bytes()
        totals.on_file = Step(observer, "Checking the files", files).advance
        yield from verify_mirror(reader, totals)
