"""Verifies a disc, which says in SHA256SUMS what it should hold."""

import hashlib
from collections.abc import Iterator

from w3mirpy.outputs.remarks import Remark, RemarkKind
from w3mirpy.outputs.seals.signing import check_seal
from w3mirpy.outputs.verify import sums
from w3mirpy.outputs.verify.check import FileChecker, Totals
from w3mirpy.outputs.verify.sources import FileSource


def verify_disc(source: FileSource, totals: Totals) -> Iterator[Remark]:
    """Checks the seal, every listed file and its links, and that there are no other files."""
    contents: dict[str, bytes] = {}
    for name in (sums.NAME, *sums.SEAL_NAMES):
        try:
            if source.has(name):
                contents[name] = b"".join(source.blocks(name))
            elif name == sums.NAME:
                yield Remark(RemarkKind.MISSING, name)
        except OSError as error:
            yield Remark(RemarkKind.DAMAGED, f"{name}: {error.strerror or error}")
    if sums.NAME not in contents:
        return
    data = contents.pop(sums.NAME)
    seal_files = {name.removeprefix(sums.NAME): content for name, content in contents.items()}
    try:
        if seal_files:
            yield Remark(RemarkKind.NOTE, f"{sums.NAME} is {check_seal(data, seal_files)}")
    except ValueError as error:
        yield Remark(RemarkKind.DAMAGED, f"{sums.NAME}: its signature or timestamp does not hold: {error}")
    hashes, bad_lines = sums.parsed(data)
    for number in bad_lines:
        yield Remark(RemarkKind.DAMAGED, f"{sums.NAME}: line {number} is not a SHA-256 and a path on the disc")
    # The list cannot hold its own hash, but links may lead to it.
    hashes[sums.NAME] = hashlib.sha256(data).hexdigest()
    yield from FileChecker(source, hashes, totals).remarks()
    for path in sorted(path for path in source.paths() if path not in hashes and path not in sums.SEAL_NAMES):
        # File managers drop files into folders, which is harmless unless someone vouches for the whole.
        if seal_files:
            yield Remark(RemarkKind.DAMAGED, f"{path}: it was added after sealing")
        else:
            yield Remark(RemarkKind.UNLISTED, path)
