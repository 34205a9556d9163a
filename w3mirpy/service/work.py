"""What each kind of task does in its worker, and what it returns. Arguments arrive as JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from w3mirpy.base.events import Observer
from w3mirpy.jobs.estimate import Estimate, estimate
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.jobs.search import update_index
from w3mirpy.jobs.verify import FAULTS, RemarkKind, verify
from w3mirpy.service import exports

_MOST_REMARKS = 1000


class TaskKind(StrEnum):
    FORECAST = auto()
    INDEX = auto()
    EXPORT = auto()
    VERIFY = auto()


class TaskObserver(Observer):
    """Keeps the warnings, for a result that passes them on."""

    def __init__(self) -> None:
        self.warnings: list[str] = []


@dataclass
class Indexed:
    """The result of `index`: how many documents can be searched."""

    documents: int


@dataclass
class Exported:
    """The result of `export`."""

    made: list[exports.ExportFile]
    warnings: list[str]


@dataclass
class Finding:
    """One line of `w3mir verify`."""

    kind: RemarkKind
    text: str


@dataclass
class Verified:
    """The result of `verify`. It lists the first thousand faults, and then as many other remarks."""

    files: int
    links: int
    faults: int
    remarks: list[Finding]
    can_be_repaired: bool


Result = Estimate | Indexed | Exported | Verified


def _forecast(observer: TaskObserver, config: str) -> Estimate:
    return estimate(config, observer)


def _index(observer: TaskObserver, folder: str) -> Indexed:
    return Indexed(update_index(MirrorPlace(Path(folder)), observer))


def _export(observer: TaskObserver, folder: str, ending: str, capacity: int | None) -> Exported:
    paths = exports.make(Path(folder), ending, capacity, observer)
    return Exported([exports.described(path) for path in paths], observer.warnings[:_MOST_REMARKS])


def _verify(observer: TaskObserver, folder: str) -> Verified:
    verification = verify(MirrorPlace(Path(folder)), observer)
    findings = [Finding(kind, text) for kind, text in verification.remarks]
    faults = [finding for finding in findings if finding.kind in FAULTS]
    others = [finding for finding in findings if finding.kind not in FAULTS]
    listed, totals = faults[:_MOST_REMARKS] + others[:_MOST_REMARKS], verification.totals
    return Verified(totals.files, totals.links, len(faults), listed, totals.can_be_repaired)


WORK: dict[TaskKind, Callable[..., Result]] = {
    TaskKind.FORECAST: _forecast,
    TaskKind.INDEX: _index,
    TaskKind.EXPORT: _export,
    TaskKind.VERIFY: _verify,
}
