"""`w3mir restore`: a snapshot as a mirror of its own."""

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal
from w3mirpy.jobs.restore import restore

USAGE = "w3mir restore A DIR\n\nWrites snapshot A (a number, a date or 'latest') to the new or empty folder DIR."
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(2)
    if len(arguments.words) < 2:
        raise ConfigError("restore needs a snapshot and a new folder, as in:  w3mir restore 2026-03-31 ../march")
    name, target = arguments.words[0], arguments.path(arguments.words[1])
    restored = restore(arguments.place, name, target, terminal)
    head = restored.head
    if head.is_partial:
        terminal.warning(f"snapshot {head.snapshot} is partial: the site may have had changes that it lacks")
    terminal.notice(f"restored snapshot {head.snapshot} of {head.moment:%Y-%m-%d %H:%M %z}")
    terminal.notice(f"open {platform.relative(restored.start_file or target)}")
    return 0
