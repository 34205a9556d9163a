"""`w3mir diff`: what changed between two snapshots."""

import os
import sys

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.cli.textdiff import changed_lines
from w3mirpy.config.table import Flag
from w3mirpy.jobs.diff import Changed, Side, change_at, changes, snapshot_of_last_run

USAGE = """w3mir diff [A [B]] [--url URL] [--all] [--last-run] [--exit-code]

Lists what was added (A), modified (M) or deleted (D) from snapshot A to B. Each is a number, a date or 'latest'.
B is the latest unless given, and A the one before that."""
FLAGS = (
    Flag("url", argument="url", help="show the change in this document's text and links"),
    Flag("all", help="count any changed byte of a page, not only its visible text and links"),
    Flag("last-run", help="list what the last run changed, which may be nothing"),
    Flag("exit-code", help="as diff(1) does, exit with 1 if there are changes, and with 2 for trouble"),
)
_CHANGED, _TROUBLE = 1, 2


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(2)
    if "exit-code" not in arguments.options:
        _compare(arguments, terminal)
        return 0
    try:
        return _CHANGED if _compare(arguments, terminal) else 0
    except MirrorError as error:
        terminal.error(str(error))
        return _TROUBLE


def _compare(arguments: Arguments, terminal: Terminal) -> bool:
    """Prints the changes, and says whether there were any."""
    words = iter(arguments.words)
    old, new = next(words, None), next(words, None)
    if "last-run" in arguments.options:
        if arguments.words:
            raise ConfigError("--last-run chooses the snapshots itself; leave out A and B")
        new = snapshot_of_last_run(arguments.place)
        if new is None:
            return False
    any_byte = "all" in arguments.options
    if "url" not in arguments.options:
        has_changes = False
        for each in changes(arguments.place, old, new, terminal, any_byte=any_byte):
            output(f"{each.kind} {each.url}")
            has_changes = True
        return has_changes
    change = change_at(arguments.place, old, new, arguments.options["url"], terminal, any_byte=any_byte)
    if isinstance(change, Changed):
        _show(change)
    elif change.has_other_markup:
        terminal.notice("only its markup has changed; --all shows that")
    else:
        terminal.notice("it has not changed")
    return isinstance(change, Changed)


def _heading(side: Side) -> str:
    head = side.snapshot
    when = f"snapshot {head.snapshot}, {head.moment:%Y-%m-%d %H:%M %z}" if head else "no snapshot"
    return f"{side.url or '(not on the site)'}  ({when})"


def _show(change: Changed) -> None:
    output(f"--- {_heading(change.old)}")
    output(f"+++ {_heading(change.new)}")
    old, new = change.old.content, change.new.content
    colour = platform.is_terminal(sys.stdout) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line in changed_lines(old.text, new.text, colour=colour):
        print(line)
    if not old.has_links_of(new):
        old_links = [f"link: {url}" for url in old.links]
        new_links = [f"link: {url}" for url in new.links]
        for line in changed_lines(old_links, new_links, colour=colour, context=0):
            print(line)
