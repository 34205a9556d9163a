"""Starts runs for the service. They outlive it, so it keeps nothing about them that it would miss."""

import os
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

from w3mirpy.base.errors import ConfigError, MirrorError, W3mirError
from w3mirpy.jobs import control
from w3mirpy.jobs.status import Inspection

TOKEN_VARIABLE = "W3MIR_TOKEN"
_START_SECONDS = 20
_STOP_SECONDS = 30
_POLL_SECONDS = 0.02


def child_environment() -> dict[str, str]:
    """A config can send any variable to a site, so the token is left out."""
    return {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}


def _error_of(exit_code: int, messages: bytes) -> W3mirError:
    lines = [line.removeprefix("w3mir: ") for line in messages.decode(errors="replace").splitlines()]
    if exit_code == 2:
        return ConfigError(*lines)
    return MirrorError("\n".join(lines) or f"the run ended at once, with the exit code {exit_code}")


class Runs:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._turns: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)

    def start(self, mirror: Inspection, *, force: bool = False) -> None:
        """Starts a run, and returns once that shows. Raises MirrorError or ConfigError if it cannot begin."""
        with self._turns[mirror.folder]:
            self._start(mirror, force)

    def restart(self, mirror: Inspection) -> None:
        """Pauses any run and starts another, which reads the config anew. Raises as `start` does."""
        with self._turns[mirror.folder]:
            if control.is_running(mirror):
                control.pause(mirror)
            deadline = time.monotonic() + _STOP_SECONDS
            while control.is_running(mirror) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            self._start(mirror, force=False)

    def _start(self, mirror: Inspection, force: bool) -> None:
        if control.is_running(mirror):
            raise MirrorError(f"{mirror.status.name} is running already")
        asked_at = time.time()
        # A pipe would break when the service ends.
        with tempfile.TemporaryFile() as messages:
            flags = ["-q", "--force"] if force else ["-q"]
            process = control.launch(mirror, flags, messages, child_environment(), outlives_terminal=True)
            threading.Thread(target=process.wait, daemon=True).start()
            self._wait_for(process, mirror, asked_at)
            if process.returncode and not control.has_begun_since(mirror, asked_at):
                messages.seek(0)
                raise _error_of(process.returncode, messages.read())

    @staticmethod
    def _wait_for(process: subprocess.Popen[bytes], mirror: Inspection, asked_at: float) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while process.returncode is None and time.monotonic() < deadline:
            if control.has_begun_since(mirror, asked_at):
                return
            time.sleep(_POLL_SECONDS)
