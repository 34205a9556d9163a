"""Updates many mirrors, each in a process of its own."""

import queue
import subprocess
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.jobs import control
from w3mirpy.jobs.status import Inspection, inspect

_BY_GRAVITY = (1, 2, 3, 0)
_INTERRUPTED = 130
_LOOK_SECONDS = 1

Relay = Callable[[str, str], None]
"""Is given a mirror's name, and a line that its run has printed."""


def gravest(exit_codes: Iterable[int]) -> int:
    return min(exit_codes, key=_BY_GRAVITY.index, default=0)


def _exit_code(returned: int) -> int:
    """A run that someone has paused is partial, and one that was killed could not work."""
    if returned == _INTERRUPTED:
        return 3
    return returned if returned in _BY_GRAVITY else 1


class _Update:
    """One run. It puts each line that it prints in `news`, and None once it has ended."""

    def __init__(
        self, mirror: Inspection, flags: Sequence[str], news: "queue.SimpleQueue[tuple[_Update, str | None]]"
    ) -> None:
        self.mirror, self._news = mirror, news
        self.process = control.launch(mirror, flags, subprocess.PIPE, outlives_terminal=False)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self._news.put((self, line.decode(errors="replace").rstrip().removeprefix("w3mir: ")))
        self._news.put((self, None))


def update_all(
    folders: Sequence[Path], flags: Sequence[str], relay: Relay, *, only_due: bool, at_once: int
) -> dict[str, int]:
    """Runs `w3mir` with `flags` in each folder, and returns the exit codes by the mirrors' names.

    A mirror waits while another of these folders with a host in common is running, whoever started that.
    On KeyboardInterrupt the runs are interrupted too.
    """
    mirrors = [inspect(folder) for folder in folders]
    # A wrong config hides whether its mirror is due, and must not go unnoticed.
    waiting = [mirror for mirror in mirrors if mirror.status.due or mirror.has_wrong_config or not only_due]
    news: queue.SimpleQueue[tuple[_Update, str | None]] = queue.SimpleQueue()
    updates: list[_Update] = []
    exit_codes: dict[str, int] = {}

    def start_next() -> bool:
        running = [update.mirror for update in updates] + [each for each in mirrors if control.is_running(each)]
        # One that is running already is started all the same, so that it says so and no one waits for it.
        mirror = next((each for each in waiting if each in running), None) or control.next_in_turn(waiting, running)
        if mirror:
            waiting.remove(mirror)
            updates.append(_Update(mirror, flags, news))
        return bool(mirror)

    try:
        may_start = True
        while waiting or updates:
            while may_start and waiting and len(updates) < at_once:
                may_start = start_next()
            try:
                update, line = news.get(timeout=_LOOK_SECONDS)
            except queue.Empty:
                may_start = True
                continue
            name = update.mirror.status.name
            if line is None:
                exit_codes[name] = _exit_code(update.process.wait())
                updates.remove(update)
                may_start = True
            else:
                relay(name, line)
    finally:
        for update in updates:
            platform.interrupt(update.process)
        for update in updates:
            update.process.wait()
    return exit_codes
