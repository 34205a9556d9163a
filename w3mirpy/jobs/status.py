"""Says how a mirror stands. It uses no network, takes no lock and writes nothing."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from w3mirpy.base.dates import iso_date
from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.base.events import Tally
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import default_config
from w3mirpy.jobs.status_model import State, Status
from w3mirpy.store.database import RECORD, BlankRecordError, has_record
from w3mirpy.store.live import Ending, LiveFolder, RunNote
from w3mirpy.store.state_model import LastRun
from w3mirpy.store.store import reading


@dataclass(eq=False)
class Inspection:
    """A mirror's status, and what else it takes to decide when to update it."""

    folder: Path
    root: Path
    """Where its files are, which `Cd` may put elsewhere."""
    status: Status
    hosts: frozenset[str] = frozenset()
    sources: list[Path] = field(default_factory=list)
    """The files and folders that this was read from."""
    has_wrong_config: bool = False
    note: RunNote | None = None
    last_run: LastRun | None = None

    @property
    def was_paused_on_request(self) -> bool:
        return bool(self.note and self.note.ending is Ending.PAUSED)


@dataclass(frozen=True)
class _Recorded:
    url: str | None
    last_run: LastRun | None
    is_unfinished: bool
    queued: int


def inspect(folder: Path) -> Inspection:
    """Looks at the mirror whose config is in `folder`. Whatever is wrong with it shows as the state `failed`."""
    found = _look(folder)
    # A run that began during the look would pass for one that was killed.
    if found.status.state is State.PAUSED and LiveFolder(found.root).is_running():
        return _look(folder)
    return found


def _look(folder: Path) -> Inspection:
    found = Inspection(folder, folder, Status(folder.name))
    faults: list[str] = []
    try:
        if default_config(folder):
            _take_settings(found, load(folder, fetching=False))
    except ConfigError as error:
        faults += error.problems
        found.has_wrong_config = True
    live = LiveFolder(found.root)
    found.sources += [folder, found.root / RECORD, live.path]
    if live.is_running():
        _take_running(found, live)
        return found
    try:
        if has_record(found.root):
            _take_resting(found, live)
    except BlankRecordError:
        found.status.state = State.NEW
    except (MirrorError, OSError) as error:
        faults.append(str(error))
    if faults:
        found.status.state, found.status.problems, found.status.refused = State.FAILED, faults, False
    judge_age(found)
    return found


def _time_text(seconds: float | None) -> str | None:
    return None if seconds is None else iso_date(seconds)


def _take_settings(found: Inspection, settings: Settings) -> None:
    status = found.status
    found.root, found.sources = settings.root, list(settings.named_files)
    found.hosts = frozenset(area.prefix.split("/")[2] for area in settings.scope.areas)
    status.url = settings.starts[0].url if settings.starts else None
    status.every, status.keeps_history = settings.every, settings.history is not None


def _take_counts(status: Status, tally: Tally, began: float) -> None:
    status.fetched, status.unchanged, status.failed = tally.fetched, tally.unchanged, tally.failed
    status.done, status.queued, status.bytes = tally.done, tally.queued, tally.received
    status.began = _time_text(began)


def _take_note(found: Inspection, note: RunNote) -> None:
    status, found.note = found.status, note
    _take_counts(status, note.tally, note.began)
    status.finished, status.last_complete = _time_text(note.finished), _time_text(note.last_complete)
    status.files, status.size = note.files, note.size


def _take_running(found: Inspection, live: LiveFolder) -> None:
    """Leaves the record alone: a reader would keep the run from leaving it as one file."""
    status = found.status
    status.state, status.has_record = State.RUNNING, True
    if note := live.read_note():
        _take_note(found, note)
        status.rate, status.active, status.message = note.rate, note.active, note.message


def _take_resting(found: Inspection, live: LiveFolder) -> None:
    status, note = found.status, live.read_note()
    recorded = _read_record(found.root)
    last = found.last_run = recorded.last_run
    # An earlier release writes no note, so the one that is there may be about an older run.
    if note and (not last or note.written >= last.began):
        _take_note(found, note)
    elif last:
        _take_counts(status, last.tally, last.began)
    status.url, status.queued, status.has_record = status.url or recorded.url, recorded.queued, True
    status.state = _state_at_rest(recorded, found.note)
    if last:
        status.finished = _time_text(last.ended)
        if not last.exit_code:
            status.last_complete = status.finished
    if found.note and found.note.ending is Ending.FAILED:
        status.problems = found.note.message.split("\n")
    elif last and status.state is not State.PAUSED:
        status.problems = list(last.problems)
    if last and status.state is State.HELD and live.is_refused(last.began):
        status.state, status.refused = State.PARTIAL, True
    status.due = recorded.is_unfinished or status.state is State.PAUSED


def _state_at_rest(recorded: _Recorded, note: RunNote | None) -> State:
    last = recorded.last_run
    if note and note.ending is not Ending.FINISHED:
        return State.FAILED if note.ending is Ending.FAILED else State.PAUSED
    was_cut_by_budget = last and last.tally.queued
    if recorded.is_unfinished and not was_cut_by_budget:
        return State.PAUSED
    if not last:
        return State.NEW
    if last.has_held_back:
        return State.HELD
    return {0: State.COMPLETE, 3: State.PARTIAL}.get(last.exit_code, State.FAILED)


def judge_age(found: Inspection) -> None:
    """Brings up to date the part of the status that changes with the time alone."""
    status, last = found.status, found.last_run
    if status.state is State.RUNNING:
        return
    is_overdue = bool(status.every and last and time.time() - last.ended > status.every)
    if is_overdue or (status.every and not last):
        status.due = True
    is_failing = status.state in (State.FAILED, State.HELD, State.PARTIAL) and not status.refused
    status.needs_attention = is_failing or is_overdue


def _read_record(root: Path) -> _Recorded:
    with reading(root, brief=True) as store:
        state = store.state
        url = next((area.declared for area in state.areas), None)
        return _Recorded(url, state.last_run, bool(state.unfinished_scope), store.frontier.size)
