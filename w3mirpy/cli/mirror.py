"""`w3mir`: makes or updates the mirror."""

import gc
import os
import re
import time

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.main import COMMANDS
from w3mirpy.cli.terminal import Terminal
from w3mirpy.config import table
from w3mirpy.config.load import load
from w3mirpy.config.values import suggestion
from w3mirpy.errors import ConfigError
from w3mirpy.events import Summary
from w3mirpy.text import counted, human_size

USAGE = "w3mir [flags] [URL ...]\n       w3mir COMMAND [-h]\n\nMakes or updates the mirror that .w3mirrc describes."
FLAGS = table.FLAGS


def run(arguments: Arguments, terminal: Terminal) -> int:
    began = time.monotonic()
    for word in arguments.words:
        if re.fullmatch("[A-Za-z]*", word) and word != "localhost":
            raise ConfigError(f"'{word}' is neither a command nor a URL{suggestion(word, COMMANDS)}")
    options = arguments.options
    settings = load(
        arguments.directory,
        arguments.config_file,
        arguments.directives,
        arguments.words,
        force="force" in options,
        forecast="n" in options,
    )
    terminal.verbosity = settings.verbosity
    for warning in settings.warnings:
        terminal.warning(warning)
    # A run makes many small objects and few cycles, so looking for those often is wasted time.
    gc.set_threshold(50_000)
    if settings.one_off:
        from w3mirpy.crawl.oneoff import one_off

        summary = one_off(settings, terminal)
    else:
        from w3mirpy.crawl.run import mirror

        summary = mirror(settings, terminal)
    _sum_up(summary, time.monotonic() - began, terminal, has_report=not settings.one_off)
    return summary.exit_code


def _sum_up(summary: Summary, seconds: float, terminal: Terminal, *, has_report: bool) -> None:
    parts = [f"{summary.fetched:,} fetched"]
    others = {"unchanged": summary.unchanged, "removed": summary.removed, "failed": summary.failed}
    parts += [f"{count:,} {what}" for what, count in others.items() if count]
    parts += [counted(summary.dead_links, "dead link")] * bool(summary.dead_links)
    more = "; w3mir report has the details" * bool(has_report and (summary.exit_code or summary.dead_links))
    state = "partial: " * bool(summary.exit_code)
    terminal.notice(f"{state}{', '.join(parts)}; {human_size(summary.bytes_received)} in {seconds:.1f} s{more}")
    if summary.start_file:
        terminal.notice(f"open {os.path.relpath(summary.start_file)}")
