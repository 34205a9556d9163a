"""`w3mir status`: how a mirror stands, or each on a shelf."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime

from w3mirpy.base.text import human_size, printable
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.jobs.shelf import mirrors_at
from w3mirpy.jobs.status import inspect
from w3mirpy.jobs.status_model import State, Status

USAGE = (
    "w3mir status [DIR] [--json]\n\n"
    "Prints a row for the mirror in DIR, or for each mirror in its subfolders, with the failing and overdue ones first."
)
FLAGS = (Flag("json", help="print a list of objects, by name"),)

NO_MIRRORS = "there is no mirror in {} or in its subfolders; w3mir init URL starts one"
_HEADINGS = ("name", "state", "fetched", "unchanged", "queued", "failed", "received", "finished", "remark")
_NUMBERS = range(2, 7)


def run(arguments: Arguments, terminal: Terminal) -> int:
    directory = arguments.shelf()
    statuses = [inspect(folder).status for folder in mirrors_at(directory)]
    if "json" in arguments.options:
        print(json.dumps([asdict(status) for status in statuses], indent=2))
    elif statuses:
        statuses.sort(key=lambda status: not status.needs_attention)
        for line in _aligned([_HEADINGS, *map(_row, statuses)]):
            output(line)
    else:
        terminal.notice(NO_MIRRORS.format(directory))
    return 0


def _local_time(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}" if moment else "never"


def _remarks(status: Status) -> Iterator[str]:
    if status.state is State.RUNNING:
        yield f"{human_size(status.rate)}/s"
    if status.due:
        yield "due"
    if status.refused:
        yield "its changes were refused"
    elif status.state in (State.PARTIAL, State.HELD, State.FAILED):
        yield f"last complete: {_local_time(status.last_complete)}"
        yield from status.problems[:1]


def _row(status: Status) -> tuple[str, ...]:
    counts = (f"{count:,}" for count in (status.fetched, status.unchanged, status.queued, status.failed))
    ending = human_size(status.bytes), _local_time(status.finished), "; ".join(_remarks(status))
    return printable(status.name), status.state, *counts, *ending


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.rjust(widths[at]) if at in _NUMBERS else cell.ljust(widths[at]) for at, cell in enumerate(row))
        yield "  ".join(cells).rstrip()
