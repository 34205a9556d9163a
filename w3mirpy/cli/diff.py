"""`w3mir diff`: what changed between two snapshots."""

import os
import sys
from itertools import chain

from w3mirpy.archive.changes import Comparison
from w3mirpy.archive.snapshots import Snapshots
from w3mirpy.archive.textdiff import changed_lines
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.errors import MirrorError
from w3mirpy.store.store import reading

USAGE = """w3mir diff [A [B]] [--url URL] [--all]

Lists what was added (A), modified (M) or deleted (D) from snapshot A to B. Each is a number, a date or 'latest'.
B is the latest unless given, and A the one before that."""
FLAGS = (
    Flag("url", argument="url", help="show the change in this document's text and links"),
    Flag("all", help="count any changed byte of a page, not only its visible text and links"),
)


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(2)
    words, any_byte = arguments.words, "all" in arguments.options
    with reading(arguments.mirror_root()) as store:
        snapshots = Snapshots(store)
        new = snapshots.find(words[1] if len(words) > 1 else "latest")
        old = snapshots.find(words[0]) if words else new - 1
        if old and old not in snapshots.numbers:
            raise MirrorError(f"only snapshot {new} is kept, so there is nothing to compare it with")
        for number in sorted({old, new} - {0}):
            if snapshots.head(number).run != "complete":
                terminal.notice(f"snapshot {number} is partial: the site may have had changes that it lacks")
        comparison = Comparison(snapshots, old, new)
        if "url" in arguments.options:
            labels = [_label(snapshots, number) for number in (old, new)]
            _show(comparison, arguments.options["url"], labels, terminal, any_byte=any_byte)
            return 0
        for pair in comparison.pairs():
            if (letter := comparison.letter(pair, any_byte=any_byte)) and (item := pair[1] or pair[0]):
                output(f"{letter} {item.url}")
    return 0


def _label(snapshots: Snapshots, number: int) -> str:
    return f"snapshot {number}, {snapshots.head(number).moment:%Y-%m-%d %H:%M %z}" if number else "no snapshot"


def _show(comparison: Comparison, wanted: str, labels: list[str], terminal: Terminal, *, any_byte: bool) -> None:
    pair = comparison.pair_at(wanted)
    if not comparison.letter(pair, any_byte=any_byte):
        unseen = comparison.letter(pair, any_byte=True)
        terminal.notice("only its markup has changed; --all shows that" if unseen else "it has not changed")
        return
    for sign, item, label in zip(("---", "+++"), pair, labels, strict=True):
        output(f"{sign} {item.url if item else '(not on the site)'}  ({label})")
    old, new = (comparison.content(item, as_source=any_byte) for item in pair)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    links = ([f"link: {url}" for url in each.links if not old.has_links_of(new)] for each in (old, new))
    for line in chain(
        changed_lines(old.text, new.text, colour=colour), changed_lines(*links, colour=colour, context=0)
    ):
        print(line)
