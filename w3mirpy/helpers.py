"""Helper processes: a second core for heavy work, and a place where a parser may hang or bloat without harm."""

import contextlib
import gc
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from typing import Any

from w3mirpy import limits


class HelperError(Exception):
    """The call raised an error, ran out of time or memory, or killed its process."""


class Helpers:
    """A few processes, started when first needed. Safe to share between threads."""

    def __init__(self, most: int = 0) -> None:
        self._idle: queue.LifoQueue[subprocess.Popen[bytes] | None] = queue.LifoQueue()
        self._all: list[subprocess.Popen[bytes]] = []
        for _ in range(most or min(2, os.cpu_count() or 1)):
            self._idle.put(None)

    def _start(self) -> subprocess.Popen[bytes]:
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import _serve; _serve()"
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen([sys.executable, "-Ic", code], stdin=pipe, stdout=pipe, stderr=quiet)
        self._all.append(process)
        with contextlib.suppress(ImportError, AttributeError, OSError):
            import fcntl

            # With room for a whole page, neither side waits for the other to get its turn.
            for each in filter(None, (process.stdin, process.stdout)):
                fcntl.fcntl(each, fcntl.F_SETPIPE_SZ, 1 << 20)
        return process

    def call(self, function: str, *arguments: object, seconds: float = 0) -> Any:
        """Calls `function`, named as `module:name`, which keeps its imports out of this process."""
        process = self._idle.get()
        timer = None
        try:
            process = process or self._start()
            assert process.stdin and process.stdout
            if seconds:
                timer = threading.Timer(seconds, process.kill)
                timer.daemon = True
                timer.start()
            try:
                pickle.dump((function, arguments, seconds), process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                worked, result = pickle.load(process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                _end(process)
                process = None
                raise HelperError("its parser took too long or too much memory") from None
        finally:
            if timer:
                timer.cancel()
            self._idle.put(process)
        if not worked:
            raise HelperError(result)
        return result

    def close(self) -> None:
        for process in self._all:
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            if pipe:
                pipe.close()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (limits.HELPER_MEMORY, limits.HELPER_MEMORY))
    gc.set_threshold(50_000)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while requests.peek(1):  # type: ignore[union-attr]
        function, arguments, seconds = pickle.load(requests)
        module, _, name = function.partition(":")
        if hasattr(signal, "alarm"):
            # Ends a hung call even if whoever should end it was killed.
            signal.alarm(int(seconds) + 5 if seconds else 0)
        try:
            reply = True, getattr(importlib.import_module(module), name)(*arguments)
        except Exception as error:
            reply = False, str(error)[:200] or type(error).__name__
        if hasattr(signal, "alarm"):
            signal.alarm(0)
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
