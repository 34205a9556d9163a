"""Verifies a disc, which says in SHA256SUMS what it should hold."""

import hashlib
from collections.abc import Iterator

from w3mirpy.archive.signing import SUFFIXES, check_seal
from w3mirpy.verify import sums
from w3mirpy.verify.check import DAMAGED, MISSING, NOTE, UNLISTED, Check, Finding, Totals
from w3mirpy.verify.trees import Tree


def verify_disc(tree: Tree, totals: Totals) -> Iterator[Finding]:
    own: dict[str, bytes] = {}
    for suffix in ("", *SUFFIXES):
        try:
            if tree.has(sums.NAME + suffix):
                own[suffix] = b"".join(tree.blocks(sums.NAME + suffix))
            elif not suffix:
                yield Finding(MISSING, sums.NAME)
        except OSError as error:
            yield Finding(DAMAGED, f"{sums.NAME}{suffix}: {error.strerror or error}")
    if "" not in own:
        return
    data = own.pop("")
    try:
        if own:
            yield Finding(NOTE, f"{sums.NAME} is {check_seal(data, own)}")
    except ValueError as error:
        yield Finding(DAMAGED, f"{sums.NAME}: its signature or timestamp does not hold: {error}")
    hashes, bad_lines = sums.parsed(data)
    for number in bad_lines:
        yield Finding(DAMAGED, f"{sums.NAME}: line {number} is not a SHA-256 and a path on the disc")
    # The list cannot hold its own hash, but links may lead to it.
    hashes[sums.NAME] = hashlib.sha256(data).hexdigest()
    yield from Check(tree, hashes, totals).findings()
    expected = {sums.NAME + suffix for suffix in SUFFIXES}
    for path in sorted(path for path in tree.paths() if path not in hashes and path not in expected):
        # File managers drop files into folders, which is harmless unless someone vouches for the whole.
        yield Finding(DAMAGED, f"{path}: it was added after sealing") if own else Finding(UNLISTED, path)
