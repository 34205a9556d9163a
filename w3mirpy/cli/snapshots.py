"""`w3mir snapshots`: lists the snapshots, or describes one."""

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.cli.arguments import Arguments
from w3mirpy.cli.terminal import Terminal, output
from w3mirpy.jobs.snapshots import (
    NONE_YET,
    DamagedSnapshot,
    SnapshotDetails,
    SnapshotSummary,
    describe_snapshot,
    list_snapshots,
)

USAGE = "w3mir snapshots [A]\n\nLists the snapshots. With A, shows that one's manifest, seal and config."
FLAGS = ()


def run(arguments: Arguments, terminal: Terminal) -> int:
    arguments.at_most(1)
    if arguments.words:
        _describe(describe_snapshot(arguments.place, arguments.words[0]))
        return 0
    snapshots = list_snapshots(arguments.place)
    if not snapshots:
        terminal.notice(NONE_YET)
    code = 0
    for snapshot in snapshots:
        if isinstance(snapshot, DamagedSnapshot):
            code = 1
            terminal.error(snapshot.problem)
        else:
            output(_line(snapshot, width=len(str(snapshots[-1].number))))
    return code


def _line(snapshot: SnapshotSummary, width: int = 1) -> str:
    head = snapshot.head
    marks = {"partial": head.is_partial, "signed": snapshot.is_signed, "timestamped": snapshot.is_timestamped}
    said = ", ".join(word for word, holds in marks.items() if holds)
    return f"{snapshot.number:>{width}}  {head.moment:%Y-%m-%d %H:%M:%S %z}  {head.tally}  {said}".rstrip()


def _describe(details: SnapshotDetails) -> None:
    output(_line(details.summary))
    output(f"manifest: {platform.relative(details.manifest)}")
    if details.seal is not None:
        output(f"seal: {details.seal or 'none'}")
        output("config:")
    for entry in details.config:
        output(f"  {entry.key}: {entry.value}")
    if details.problem:
        raise MirrorError(details.problem)
