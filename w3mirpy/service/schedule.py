"""Starts the mirrors that are due, for as long as the service runs."""

import threading
import time
from pathlib import Path

from w3mirpy.base.errors import W3mirError
from w3mirpy.base.events import Observer
from w3mirpy.jobs import control
from w3mirpy.jobs.status import Inspection
from w3mirpy.jobs.status_model import State, Status
from w3mirpy.jobs.watching import Watcher
from w3mirpy.service.runs import Runs
from w3mirpy.service.shelf import Shelf

_AT_ONCE = 2
_LONGEST_REST = 3600
_SHORTEST_WAIT = 1
_WAIT_A_MIRROR = 0.05
"""Seconds between looks at the shelf, for each mirror on it. So a large shelf takes no larger share of the time."""


class Schedule:
    """Starts only mirrors that have `Every`, and none that was paused through the API.

    A pass that stays unfinished is due at once. So that a budget or a fault does not make it run without end, a mirror
    rests after each run that the service has seen: for `Every`, or an hour if that is less.
    """

    def __init__(self, shelf: Shelf, runs: Runs, observer: Observer) -> None:
        self._shelf, self._runs, self._observer = shelf, runs, observer
        self._began = time.time()
        self._watcher = Watcher()
        self._failed_starts: dict[Path, tuple[float, str]] = {}
        self._closed = threading.Event()

    def begin(self) -> None:
        # This first look is the slow one, and no request should have to wait for it.
        for folder in self._shelf.folders():
            self._watcher.inspect(folder)
        threading.Thread(target=self._keep, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def status_of(self, folder: Path) -> Status:
        """Returns the status, which is `failed` if the mirror was due and could not be started."""
        mirror = self._watcher.inspect(folder)
        status = mirror.status
        failed_at, cause = self._failed_starts.get(folder, (0, ""))
        if cause and status.due and not control.has_begun_since(mirror, failed_at):
            status.state, status.problems, status.needs_attention = State.FAILED, cause.split("\n"), True
        return status

    def _keep(self) -> None:
        folders: list[Path] = []
        while not self._closed.wait(max(_SHORTEST_WAIT, _WAIT_A_MIRROR * len(folders))):
            try:
                folders = self._shelf.folders()
            except OSError as error:
                self._observer.error(f"{self._shelf.path}: {error.strerror}")
                continue
            self._start_due([self._watcher.inspect(folder) for folder in folders])

    def _start_due(self, mirrors: list[Inspection]) -> None:
        running = [mirror for mirror in mirrors if mirror.status.state is State.RUNNING]
        waiting = sorted(filter(self._is_wanted, mirrors), key=self._last_tried)
        while len(running) < _AT_ONCE and (mirror := control.next_in_turn(waiting, running)):
            waiting.remove(mirror)
            try:
                self._runs.start(mirror)
            except (W3mirError, OSError) as error:
                # It is no failure that someone else was first.
                if not control.is_running(mirror):
                    self._failed_starts[mirror.folder] = time.time(), str(error)
                    self._observer.error(f"{mirror.status.name}: {error}")
                    continue
            running.append(mirror)
            self._observer.notice(f"{mirror.status.name} is due, and is being updated")

    def _last_tried(self, mirror: Inspection) -> float:
        failed_at, _ = self._failed_starts.get(mirror.folder, (0, ""))
        return max(failed_at, mirror.note.written if mirror.note else 0)

    def _is_wanted(self, mirror: Inspection) -> bool:
        every, tried = mirror.status.every, self._last_tried(mirror)
        if not (every and mirror.status.due) or mirror.was_paused_on_request:
            return False
        return tried < self._began or time.time() - tried >= min(every, _LONGEST_REST)
