"""`w3mir verify`: checks a mirror, or a disc as an image, zip file or folder."""

import contextlib
import os
from collections import Counter

from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.config.table import Flag
from w3mirpy.disc.items import OWN_FOLDER
from w3mirpy.store.database import is_mirror
from w3mirpy.store.owner import root_for
from w3mirpy.store.store import reading
from w3mirpy.text import counted
from w3mirpy.verify import sums, trees
from w3mirpy.verify.check import FAULTS, NETWORK, Totals
from w3mirpy.verify.disc import verify_disc
from w3mirpy.verify.mirror import verify_mirror

USAGE = (
    "w3mir verify [DIR | ISO | ZIP]\n\n"
    "Checks every file of a mirror or disc against its SHA-256, every local link, and any signature."
)
FLAGS: tuple[Flag, ...] = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    place = arguments.directory / os.path.expanduser(arguments.words[0] if arguments.words else "")
    # A mirrored site may have a SHA256SUMS of its own.
    is_disc = not place.is_dir() or (
        not is_mirror(place) and any((place / name).exists() for name in (sums.NAME, OWN_FOLDER))
    )
    totals, kinds = Totals(), Counter[str]()
    with contextlib.ExitStack() as stack:
        if is_disc:
            findings = verify_disc(stack.enter_context(trees.opened(place)), totals)
        else:
            root = root_for(place, arguments.config_file, arguments.directives)
            findings = verify_mirror(stack.enter_context(reading(root)), totals)
        for kind, text in findings:
            kinds[kind] += 1
            if kind in FAULTS or terminal.verbosity != "quiet":
                output(f"{kind}: {text}")

    checked = f"{counted(totals.files, 'file')} and {counted(totals.links, 'local link')} checked"
    if kinds[NETWORK]:
        terminal.notice(f"{counted(kinds[NETWORK], 'page')} cannot be shown in full without the network")
    if faults := [f"{kinds[kind]:,} {kind}" for kind in FAULTS if kinds[kind]]:
        remedy = "; run w3mir to repair the files" * bool(totals.unsound and not is_disc)
        terminal.error(f"{checked}: {', '.join(faults)}{remedy}")
        return 1
    terminal.notice(f"{checked}: all is well")
    return 0
