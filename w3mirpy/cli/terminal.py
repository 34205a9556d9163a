"""Messages and progress on stderr: a live line on a terminal, plain lines in a pipe."""

import contextlib
import os
import re
import sys
import time

from w3mirpy.events import Observer, Tally
from w3mirpy.text import human_size, printable

_REDRAW_SECONDS = 0.1
_BAR = 20


def output(line: str) -> None:
    """One line of data on stdout. What a site wrote in it stays text."""
    print(printable(line))


class Terminal(Observer):
    def __init__(self, program: str) -> None:
        self._program = program
        self.verbosity = "brief"
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._shown = False
        self._drawn_at = 0.0
        self._samples = [(time.monotonic(), 0)]

    def _write(self, text: str) -> None:
        # Losing the log, to a closed pipe or a full disk, is no reason to lose the run.
        with contextlib.suppress(OSError):
            sys.stderr.write(text)

    def clear(self) -> None:
        if self._shown:
            self._write("\r\x1b[K")
            self._shown, self._drawn_at = False, 0

    def _say(self, message: str) -> None:
        self.clear()
        self._write(f"{self._program}: {printable(message)}\n")

    def notice(self, message: str) -> None:
        if self.verbosity != "quiet":
            self._say(message)

    def warning(self, message: str) -> None:
        self.notice("warning: " + message)

    def error(self, message: str) -> None:
        self._say(message)

    def problems(self, problems: tuple[str, ...]) -> None:
        """A problem in a file starts with `FILE:LINE:`, where editors look for it."""
        self.clear()
        for problem in problems:
            is_placed = re.match(r"[^:]+:[0-9]+: ", problem)
            self._write(f"{'' if is_placed else f'{self._program}: '}{printable(problem)}\n")

    def visited(self, subject: str, what: str, *, routine: bool = False) -> None:
        is_counted_live = self._is_live and what[0].isdigit()
        if self.verbosity == "chatty" or not (routine or is_counted_live):
            self.notice(f"{subject}: {what}")

    def listed(self, urls: list[str]) -> None:
        self.clear()
        for url in urls or [""]:
            output(url)

    def progress(self, tally: Tally) -> None:
        now = time.monotonic()
        if not self._is_live or self.verbosity == "quiet" or now - self._drawn_at < _REDRAW_SECONDS:
            return
        self._samples = [*self._samples[-30:], (now, tally.received)]
        since, before = self._samples[0]
        filled = _BAR * tally.done // max(tally.done + tally.queued, 1)
        line = (
            f"{tally.done:,} done, {tally.queued:,} queued, {human_size(tally.received)},"
            f" {human_size((tally.received - before) / max(now - since, 0.1))}/s, {tally.failed:,} failed"
        )
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        bar = f"[{'#' * filled:-<{_BAR}}] " * (len(line) + _BAR + 3 <= width)
        self._write(f"\r{(bar + line)[:width]}\x1b[K")
        sys.stderr.flush()
        self._shown, self._drawn_at = True, now
