"""The process of one task.

It reads the task as a line of JSON, and prints such lines: its progress, and last a result or errors. It stops when
its input is closed, which is also what happens if the service is killed.
"""

import _thread
import contextlib
import json
import os
import signal
import sys
import threading
import time
from dataclasses import asdict

from w3mirpy.base.errors import W3mirError
from w3mirpy.base.events import Event, Level, Message, Progress, StepProgress
from w3mirpy.base.text import counted
from w3mirpy.service.work import WORK, TaskObserver

_REPORT_SECONDS = 0.1
_PIPE = os.dup(sys.stdout.fileno())
"""The standard output under a number of its own, since a task may discard that to silence a library."""


def _send(news: object) -> None:
    with open(_PIPE, "w", encoding="utf-8", newline="\n", closefd=False) as pipe:
        print(json.dumps(news), file=pipe)


class _Reporter(TaskObserver):
    def __init__(self) -> None:
        super().__init__()
        self._sent_at = 0.0

    def emit(self, event: Event) -> None:
        if isinstance(event, Message) and event.level is not Level.NOTICE:
            self.warnings.append(event.text)
        elif time.monotonic() - self._sent_at < _REPORT_SECONDS:
            return
        elif isinstance(event, StepProgress):
            self._report(event)
        elif isinstance(event, Progress):
            done, known = event.tally.done, event.tally.done + event.tally.queued
            self._report(StepProgress(f"Found {counted(known, 'file')} so far", done, known))

    def _report(self, progress: StepProgress) -> None:
        self._sent_at = time.monotonic()
        _send(progress._asdict())


def _take_input() -> int:
    """Gives the standard input a number of its own. On Windows no library can be loaded while a thread waits on it."""
    own = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return own


def _interrupt_at_end_of(descriptor: int) -> None:
    os.read(descriptor, 1)
    _thread.interrupt_main()


def main() -> None:
    kind, arguments = json.loads(sys.stdin.readline())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=_interrupt_at_end_of, args=(_take_input(),), daemon=True).start()
        try:
            _send({"result": asdict(WORK[kind](_Reporter(), **arguments))})
        except (W3mirError, OSError) as error:
            _send({"errors": str(error).split("\n")})
    # A thread that still waits for a name look-up must not keep the process.
    os._exit(0)


if __name__ == "__main__":
    main()
