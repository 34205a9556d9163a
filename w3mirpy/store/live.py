"""`.w3mir/live/`: how a run and other processes talk, with files alone.

A run holds a lock there, replaces its note a few times a second, and picks up the requests that others leave.
The lock is not the mirror's own, so that looking at it can never keep a run out. No process is named by its id,
which the system may have given to another by then.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import StrEnum, auto
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.events import Tally
from w3mirpy.base.permissions import apply_umask, make_folders
from w3mirpy.store.database import STATE
from w3mirpy.store.lock import is_held
from w3mirpy.store.objects import discard

_LOCK, _NOTE, _REFUSED = "lock", "note.json", "refused"
_PAUSE, _SKIP = ".pause", ".skip"
_PATIENCE_SECONDS = 2
_POLL_SECONDS = 0.02


class Ending(StrEnum):
    """How a run ended. The words are stored."""

    FINISHED = auto()
    """It came to its end, and the record says with what result."""
    FAILED = auto()
    PAUSED = auto()
    INTERRUPTED = auto()


@dataclass
class ActiveDownload:
    """A download under way. `size` is null until the server has told it."""

    url: str
    bytes: int
    size: int | None
    type: str


@dataclass
class RunNote:
    """What the present or the last run says of itself. The field names are stored. Times are seconds since 1970."""

    began: float
    written: float
    tally: Tally = field(default_factory=Tally)
    rate: int = 0
    """Bytes a second, lately."""
    active: list[ActiveDownload] = field(default_factory=list)
    message: str = ""
    """Its latest notice, or why it failed."""
    ending: Ending | None = None
    """None while it runs, and for ever if it was killed."""
    finished: float | None = None
    """When a run last came to its end without being stopped."""
    last_complete: float | None = None
    """When this or an earlier run last ended with exit code 0."""
    files: int | None = None
    size: int | None = None
    """How many files the mirror had when a run last ended, and their bytes."""


class LiveFolder:
    """The folder of the mirror at `root`. Its methods that write raise OSError."""

    def __init__(self, root: Path, umask: int | None = None) -> None:
        self.path = root.absolute() / STATE / "live"
        self._umask = umask
        self._lock: sqlite3.Connection | None = None

    def _write(self, name: str, text: str) -> None:
        temporary = self.path / f"{name}.new"
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        apply_umask(temporary, self._umask)
        platform.replace(temporary, self.path / name)

    # For the run, which has the mirror's own lock.

    def lock(self) -> None:
        """Makes the mirror show as running until `unlock` is called or the process ends."""
        make_folders(self.path, self._umask)
        # Any requests were meant for an earlier run.
        self.obey_requests(pause=lambda: None, skip=lambda url: None)
        # A refusal names its run by the second, which this one may share.
        discard(str(self.path / _REFUSED))
        try:
            self._lock = sqlite3.connect(self.path / _LOCK, timeout=_PATIENCE_SECONDS, isolation_level=None)
            self._lock.execute("PRAGMA journal_mode = OFF")
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise OSError(str(error)) from error

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()

    def write_note(self, note: RunNote) -> None:
        self._write(_NOTE, json.dumps(asdict(note)))

    def obey_requests(self, *, pause: Callable[[], None], skip: Callable[[str], None]) -> None:
        """Calls one of the two for each waiting request, and then deletes it, which tells its sender."""
        for path in self.path.iterdir():
            if path.suffix == _PAUSE:
                pause()
                platform.unlink(path)
            elif path.suffix == _SKIP:
                skip(path.read_text(encoding="utf-8", errors="replace"))
                platform.unlink(path)

    # For everyone else.

    def is_running(self) -> bool:
        return is_held(self.path / _LOCK)

    def read_note(self) -> RunNote | None:
        """Returns None if there is no note, or none that this release can read."""
        try:
            stored = json.loads((self.path / _NOTE).read_bytes())
            stored["tally"] = Tally(**stored["tally"])
            stored["active"] = [ActiveDownload(**each) for each in stored["active"]]
            stored["ending"] = Ending(stored["ending"]) if stored["ending"] else None
            return RunNote(**stored)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def request_pause(self) -> None:
        self._request(_PAUSE, "")

    def request_skip(self, url: str) -> None:
        self._request(_SKIP, url)

    def _request(self, suffix: str, text: str) -> None:
        """Returns once the run has taken the request, or has ended, or is slow to do either."""
        name, deadline = os.urandom(16).hex() + suffix, time.monotonic() + _PATIENCE_SECONDS
        self._write(name, text)
        while (self.path / name).exists() and self.is_running() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    def refuse(self, run_began: int) -> None:
        """Notes that the user does not want the changes that the run which began then has held back."""
        make_folders(self.path, self._umask)
        self._write(_REFUSED, str(run_began))

    def is_refused(self, run_began: int) -> bool:
        try:
            return (self.path / _REFUSED).read_bytes() == str(run_began).encode()
        except OSError:
            return False
