"""Messages and progress on stderr: a live line on a terminal, plain lines in a pipe."""

import contextlib
import os
import re
import sys
import time

from w3mirpy.base import events, platform
from w3mirpy.base.events import Event, Level, Observer, Tally
from w3mirpy.base.text import human_size, printable
from w3mirpy.config.settings import Settings, Verbosity

_REDRAW_SECONDS = 0.1
_BAR = 20


def output(line: str) -> None:
    """One line of data on stdout. What a site wrote in it stays text."""
    print(printable(line))


class Terminal(Observer):
    def __init__(self, program: str) -> None:
        self._program = program
        self.verbosity = Verbosity.BRIEF
        self._is_live = platform.is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
        self._shown = False
        self._drawn_at = 0.0
        self._samples = [(time.monotonic(), 0)]

    def follow(self, settings: Settings) -> None:
        """Says as much from now on as the config asks for."""
        self.verbosity = settings.verbosity

    def emit(self, event: Event) -> None:
        match event:
            case events.Progress(tally):
                self._draw_progress(tally)
            case events.StepProgress(step, done, total):
                self._draw_step(step, done, total)
            case events.Message(level, text):
                self._message(level, text)
            case events.DocumentFetched(url, name, size):
                # On a terminal, the live line counts these.
                self._visit(name or url, human_size(size), routine=self._is_live)
            case events.DocumentUnchanged(url, name):
                self._visit(name or url, "unchanged", routine=True)
            case events.DocumentRemoved(url, name):
                self._visit(name or url, "removed")
            case events.UrlRedirected(url, location):
                self._visit(url, f"redirects to {location}", routine=True)
            case events.UrlSkipped(url, cause):
                self._visit(url, f"skipped: {cause}")
            case events.UrlFailed(url, cause, makes_run_partial):
                self._message(Level.ERROR if makes_run_partial else Level.WARNING, f"{url}: {cause}")
            case events.DeadLink(url, cause):
                self._visit(url, f"dead link: {cause}")
            case events.WrongGuess(url):
                self._visit(url, "wrong guess", routine=True)
            case events.SitemapVisited(url):
                self._visit(url, "sitemap", routine=True)
            case events.FileWritten(name):
                self._visit(name, "written", routine=True)
            case events.RequestServed(request_line, status):
                self._visit(request_line, f"answered {status}", routine=status < 400)
            case events.LinksListed(urls):
                self.clear()
                for url in urls or [""]:
                    output(url)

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

    def _message(self, level: Level, text: str) -> None:
        if level is Level.ERROR or self.verbosity != Verbosity.QUIET:
            self._say(f"warning: {text}" if level is Level.WARNING else text)

    def problems(self, problems: tuple[str, ...]) -> None:
        """A problem in a file starts with `FILE:LINE:`, where editors look for it."""
        self.clear()
        for problem in problems:
            is_placed = re.match(r"(?:[A-Za-z]:/)?[^:]+:[0-9]+: ", problem)
            prefix = "" if is_placed else f"{self._program}: "
            self._write(f"{prefix}{printable(problem)}\n")

    def _visit(self, subject: str, what: str, *, routine: bool = False) -> None:
        """Routine visits are those that changed nothing."""
        if self.verbosity == Verbosity.CHATTY or not routine:
            self._message(Level.NOTICE, f"{subject}: {what}")

    def _is_time_to_draw(self) -> bool:
        is_shown = self._is_live and self.verbosity != Verbosity.QUIET
        return is_shown and time.monotonic() - self._drawn_at >= _REDRAW_SECONDS

    def _draw_progress(self, tally: Tally) -> None:
        if not self._is_time_to_draw():
            return
        now = time.monotonic()
        self._samples = [*self._samples[-30:], (now, tally.received)]
        since, before = self._samples[0]
        line = (
            f"{tally.done:,} done, {tally.queued:,} queued, {human_size(tally.received)},"
            f" {human_size((tally.received - before) / max(now - since, 0.1))}/s, {tally.failed:,} failed"
        )
        self._draw(line, tally.done, tally.done + tally.queued)

    def _draw_step(self, step: str, done: int, total: int) -> None:
        if done >= total:
            # What the command prints next must not run into the line.
            self.clear()
        elif self._is_time_to_draw():
            self._draw(f"{printable(step)}: {100 * done // total}%", done, total)

    def _draw(self, line: str, done: int, total: int) -> None:
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        bar = f"[{'#' * (_BAR * done // max(total, 1)):-<{_BAR}}] "
        if len(bar + line) <= width:
            line = bar + line
        self._write(f"\r{line[:width]}\x1b[K")
        sys.stderr.flush()
        self._shown, self._drawn_at = True, time.monotonic()
