"""Starts a run as a process of its own, and asks things of a run that any process has started."""

import subprocess
import sys
from collections.abc import Iterable, Mapping
from typing import IO

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.jobs.status import Inspection
from w3mirpy.jobs.status_model import State
from w3mirpy.store.live import LiveFolder


def python_command(module: str) -> list[str]:
    """Returns the command that runs one of our modules."""
    # Without -P, a file that a site has put in the current folder could stand in for a module.
    return [sys.executable, "-P", "-m", module]


def launch(
    mirror: Inspection,
    flags: Iterable[str],
    messages: int | IO[bytes],
    environment: Mapping[str, str] | None = None,
    *,
    outlives_terminal: bool,
) -> subprocess.Popen[bytes]:
    """Starts `w3mir` for the mirror, with its stderr going to `messages`. No Ctrl-C meant for the caller reaches it."""
    return subprocess.Popen(
        [*python_command("w3mirpy"), "-C", str(mirror.folder), *flags],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=messages,
        env=environment,
        **platform.apart(outlives_terminal=outlives_terminal),
    )


def is_running(mirror: Inspection) -> bool:
    """Says whether a run is under way now, whatever was so when the mirror was inspected."""
    return LiveFolder(mirror.root).is_running()


def has_begun_since(mirror: Inspection, moment: float) -> bool:
    """Says whether a run has begun since then, in seconds since 1970. It may have ended too."""
    note = LiveFolder(mirror.root).read_note()
    return bool(note and note.began >= moment)


def _running(mirror: Inspection) -> LiveFolder:
    if not is_running(mirror):
        raise MirrorError(f"{mirror.status.name} is not running")
    return LiveFolder(mirror.root)


def pause(mirror: Inspection) -> None:
    """Asks the run to stop as on Ctrl-C, and does not wait for its end. Raises MirrorError if there is no run."""
    _running(mirror).request_pause()


def skip(mirror: Inspection, url: str) -> None:
    """Asks the run to give up one download for this pass. Raises MirrorError if there is no run."""
    _running(mirror).request_skip(url)


def refuse_held_changes(mirror: Inspection) -> None:
    """Lets the copy stand, so that the mirror needs no attention until another run holds changes back.

    Raises MirrorError if nothing was held back.
    """
    if not (mirror.status.state is State.HELD and mirror.last_run):
        raise MirrorError(f"{mirror.status.name} has no changes that were held back")
    LiveFolder(mirror.root).refuse(mirror.last_run.began)


def next_in_turn(waiting: Iterable[Inspection], running: Iterable[Inspection]) -> Inspection | None:
    """Returns the first waiting mirror that has no host in common with a running one."""
    busy = {host for mirror in running for host in mirror.hosts}
    return next((mirror for mirror in waiting if busy.isdisjoint(mirror.hosts)), None)
