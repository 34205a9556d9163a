"""`w3mir restore`: a snapshot as a mirror of its own."""

import os
from pathlib import Path

from w3mirpy.archive.restore import restore
from w3mirpy.archive.snapshots import Snapshots
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.errors import ConfigError
from w3mirpy.store.store import reading

USAGE = "w3mir restore A DIR\n\nWrites snapshot A (a number, a date or 'latest') to the new or empty folder DIR."
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(2)
    if len(arguments.words) < 2:
        raise ConfigError("restore needs a snapshot and a new folder, as in:  w3mir restore 2026-03-31 ../march")
    target = Path(os.path.normpath(arguments.directory / os.path.expanduser(arguments.words[1])))
    with reading(arguments.mirror_root()) as store:
        snapshots = Snapshots(store)
        head = snapshots.head(snapshots.find(arguments.words[0]))
        start_file = restore(snapshots, head.snapshot, target, terminal)
    if head.run != "complete":
        terminal.warning(f"snapshot {head.snapshot} is partial: the site may have had changes that it lacks")
    terminal.notice(f"restored snapshot {head.snapshot} of {head.moment:%Y-%m-%d %H:%M %z}")
    terminal.notice(f"open {os.path.relpath(start_file or target)}")
    return 0
