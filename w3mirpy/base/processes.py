"""Helper processes: a second core for heavy work, and a place where a parser may hang or bloat without harm.

The standard library's pool cannot kill one hung task, and breaks as a whole when one of its processes dies.
"""

import contextlib
import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from w3mirpy.base import limits, platform
from w3mirpy.base.stop import StoppedError

T = TypeVar("T")
_Process = subprocess.Popen[bytes]


class HelperError(Exception):
    """The task gave no result."""


class HelperDiedError(HelperError):
    """The task ran out of time or memory, or its process was killed. That says nothing about its input."""

    def __init__(self) -> None:
        super().__init__("its parser took too long or too much memory")


class HelperProcesses:
    """A few processes, started when first needed. Safe to share between threads."""

    def __init__(self) -> None:
        self._idle: queue.LifoQueue[_Process | None] = queue.LifoQueue()
        for _ in range(min(2, os.cpu_count() or 1)):
            self._idle.put(None)
        self._started: list[_Process] = []
        self._lock = threading.Lock()
        self._closed = False

    def call(self, task: Callable[[], T], *, seconds: float | None = None) -> T:
        """Runs `task`, a `functools.partial` of a module's function, in a helper, which is killed after `seconds`.

        Raises HelperError, or StoppedError once `close` has been called.
        """
        process = self._idle.get()
        try:
            process = process or self._start()
            outcome: T | HelperError = _exchange(process, task, seconds)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            if not process:
                raise
            _end(process)
            process = None
            raise StoppedError if self._closed else HelperDiedError from None
        finally:
            self._idle.put(process)
        if isinstance(outcome, HelperError):
            raise outcome
        return outcome

    def _start(self) -> _Process:
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import _serve; _serve()"
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with self._lock:
            if self._closed:
                raise StoppedError
            process = subprocess.Popen([sys.executable, "-Ic", code], stdin=pipe, stdout=pipe, stderr=quiet)
            self._started.append(process)
        # With room for a whole page, neither side waits for the other to get its turn.
        for each in filter(None, (process.stdin, process.stdout)):
            platform.widen_pipe(each, 1 << 20)
        return process

    def close(self) -> None:
        """Ends the processes, and with them any call that is under way."""
        with self._lock:
            self._closed = True
        for process in self._started:
            _end(process)


def _exchange(process: _Process, task: Callable[[], T], seconds: float | None) -> T | HelperError:
    assert process.stdin and process.stdout
    timer = threading.Timer(seconds, process.kill) if seconds else None
    if timer:
        timer.daemon = True
        timer.start()
    try:
        pickle.dump((task, seconds), process.stdin, pickle.HIGHEST_PROTOCOL)
        process.stdin.flush()
        outcome: T | HelperError = pickle.load(process.stdout)
        return outcome
    finally:
        if timer:
            timer.cancel()
            timer.join()


def _end(process: _Process) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


def _serve() -> None:
    """The helper's side: runs tasks until its input ends. Running out of memory ends it too."""
    for number in platform.KEYBOARD_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    platform.limit_memory(limits.HELPER_MEMORY)
    gc.set_threshold(50_000)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while requests.peek(1):  # type: ignore[union-attr]
        task, seconds = pickle.load(requests)
        # This ends a hung task even if whoever should end it was killed.
        platform.end_after(int(seconds) + 5 if seconds else 0)
        try:
            outcome = task()
        except (MemoryError, OSError):
            raise
        except Exception as error:
            outcome = HelperError(str(error)[:200] or type(error).__name__)
        platform.end_after(0)
        pickle.dump(outcome, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
