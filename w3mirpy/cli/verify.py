"""`w3mir verify`: checks a mirror, a disc as an image, zip file or folder, or a WACZ."""

import os
from collections import Counter
from dataclasses import replace

from w3mirpy.base.text import counted
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.settings import Verbosity
from w3mirpy.config.table import Flag
from w3mirpy.jobs.verify import FAULTS, RemarkKind, verify

USAGE = (
    "w3mir verify [DIR | ISO | ZIP | WACZ]\n\n"
    "Checks every file of a mirror, disc or WACZ against its SHA-256, every local link, and any signature."
)
FLAGS: tuple[Flag, ...] = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    place = arguments.place
    if arguments.words:
        place = replace(place, directory=place.directory / os.path.expanduser(arguments.words[0]))
    verification = verify(place, terminal)
    counts = Counter[RemarkKind]()
    for kind, text in verification.remarks:
        counts[kind] += 1
        if kind in (*FAULTS, RemarkKind.UNFINISHED) or terminal.verbosity != Verbosity.QUIET:
            terminal.clear()
            output(f"{kind}: {text}")

    totals = verification.totals
    checked = f"{counted(totals.files, 'file')} and {counted(totals.links, 'local link')} checked"
    if pages := counts[RemarkKind.NETWORK]:
        terminal.notice(f"{counted(pages, 'page')} cannot be shown in full without the network")
    if faults := [f"{counts[kind]:,} {kind}" for kind in FAULTS if counts[kind]]:
        remedy = "; run w3mir to repair what the site still has" if totals.can_be_repaired else ""
        terminal.error(f"{checked}: {', '.join(faults)}{remedy}")
        return 1
    if counts[RemarkKind.UNFINISHED]:
        terminal.notice(
            f"{counted(totals.files, 'file')} checked: nothing is wrong so far, but the mirror is unfinished"
        )
        return 3
    terminal.notice(f"{checked}: all is well")
    return 0
