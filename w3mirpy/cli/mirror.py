"""`w3mir`: makes or updates the mirror."""

import re
import sys
import time

from w3mirpy.base import platform, streams
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.events import Summary
from w3mirpy.base.stop import Stop
from w3mirpy.base.text import counted, human_size
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.main import COMMANDS
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config import table
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.config.values import suggestion

USAGE = "w3mir [flags] [URL ...]\n       w3mir COMMAND [-h]\n\nMakes or updates the mirror that .w3mirrc describes."
FLAGS = table.FLAGS


def run(arguments: Arguments, terminal: Terminal) -> int:
    began = time.monotonic()
    for word in arguments.addresses():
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
    terminal.follow(settings)
    for warning in settings.warnings:
        terminal.warning(warning)
    _tune_interpreter()
    summary = _run_job(settings, terminal)
    sum_up(summary, time.monotonic() - began, terminal, has_report=not settings.one_off)
    return summary.exit_code


def _tune_interpreter() -> None:
    """This setting holds for the whole process, so only the command may change it, and not the library."""
    # By default a worker whose reply has come waits 5 ms for its turn, and its connection idles meanwhile.
    sys.setswitchinterval(0.0005)


def _run_job(settings: Settings, terminal: Terminal) -> Summary:
    if not settings.one_off:
        from w3mirpy.jobs.mirror import mirror

        return mirror(settings, terminal, Stop())
    from w3mirpy.jobs.one_off import Streams, one_off

    done = one_off(settings, terminal, Stop(), Streams(streams.read_stdin, streams.write_stdout), link_check=True)
    terminal.clear()
    for line in done.report:
        output(line)
    return done.summary


def sum_up(summary: Summary, seconds: float, terminal: Terminal, *, has_report: bool, verb: str = "fetched") -> None:
    parts = [f"{summary.fetched:,} {verb}"]
    others = {"unchanged": summary.unchanged, "removed": summary.removed, "failed": summary.failed}
    parts += [f"{count:,} {what}" for what, count in others.items() if count]
    if summary.dead_links:
        parts.append(counted(summary.dead_links, "dead link"))
    line = f"{', '.join(parts)}; {human_size(summary.bytes_received)} in {seconds:.1f} s"
    if summary.exit_code:
        line = f"partial: {line}"
    if has_report and (summary.exit_code or summary.dead_links):
        line += "; w3mir report has the details"
    terminal.notice(line)
    if summary.start_file:
        terminal.notice(f"open {platform.relative(summary.start_file)}")
