"""`w3mir snapshots`: lists the snapshots, or describes one."""

import os

from w3mirpy.archive import signing
from w3mirpy.archive.snapshots import MANIFEST, NONE_YET, DamageError, Snapshots
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.store.store import reading

USAGE = "w3mir snapshots [A]\n\nLists the snapshots. With A, shows that one's manifest, seal and config."
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    with reading(arguments.mirror_root()) as store:
        snapshots, code = Snapshots(store), 0
        if arguments.words:
            _describe(snapshots, snapshots.find(arguments.words[0]))
        elif not snapshots.numbers:
            terminal.notice(NONE_YET)
        for number in () if arguments.words else snapshots.numbers:
            try:
                output(_line(snapshots, number))
            except DamageError as error:
                code = 1
                terminal.error(str(error))
    return code


def _line(snapshots: Snapshots, number: int) -> str:
    head, folder = snapshots.head(number), snapshots.folder(number)
    seals = {signing.SIGNATURE: "signed", signing.TIMESTAMP: "timestamped"}
    marks = ["partial"] * (head.run != "complete")
    marks += [word for suffix, word in seals.items() if (folder / (MANIFEST + suffix)).exists()]
    width = len(str(snapshots.numbers[-1]))
    return f"{number:>{width}}  {head.moment:%Y-%m-%d %H:%M:%S %z}  {head.tally}  {', '.join(marks)}".rstrip()


def _describe(snapshots: Snapshots, number: int) -> None:
    snapshots.check_files(number)
    output(_line(snapshots, number).lstrip())
    output(f"manifest: {os.path.relpath(snapshots.folder(number) / MANIFEST)}")
    output(f"seal: {snapshots.check_seal(number) or 'none'}")
    output("config:")
    config = snapshots.config(number)
    for key, value, *_ in config.get("guest") or config["mirror"]["entries"]:
        output(f"  {key}: {value}")
