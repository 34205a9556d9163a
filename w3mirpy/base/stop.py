"""Ends a job early, from any thread."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from w3mirpy.base import platform


class StoppedError(Exception):
    """The work was given up because the run is ending. It says nothing about the site."""


class Stop:
    """Given to a job, which raises StoppedError soon after `request` is called. The next run carries on."""

    def __init__(self) -> None:
        self.requested = False
        self._callbacks: list[Callable[[], None]] = []

    def request(self) -> None:
        self.requested = True
        for callback in list(self._callbacks):
            callback()

    def check(self) -> None:
        if self.requested:
            raise StoppedError

    @contextlib.contextmanager
    def calling(self, callback: Callable[[], None]) -> Iterator[None]:
        """Within the block, a request also calls `callback`, which should wake whatever waits."""
        self._callbacks.append(callback)
        try:
            self.check()
            yield
        finally:
            self._callbacks.remove(callback)

    @contextlib.contextmanager
    def on_interrupt(self) -> Iterator[None]:
        """Within the block, the first Ctrl-C only requests the stop, and KeyboardInterrupt is raised at its end."""
        interrupted = False

        def handle(number: int, frame: object) -> None:
            nonlocal interrupted
            if interrupted:
                raise KeyboardInterrupt
            # A signal handler must take no lock, so the callbacks are left out: the block polls `requested`.
            interrupted = self.requested = True

        numbers = _interrupting_signals()
        for number in numbers:
            signal.signal(number, handle)
        try:
            yield
        except StoppedError:
            if not interrupted:
                raise
        finally:
            for number in numbers:
                signal.signal(number, signal.default_int_handler)
        if interrupted:
            raise KeyboardInterrupt


def _interrupting_signals() -> list[int]:
    """The signals that would raise KeyboardInterrupt in this thread."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [number for number in platform.STOP_SIGNALS if signal.getsignal(number) is signal.default_int_handler]
