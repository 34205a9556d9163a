"""`SHA256SUMS`, in the form that `sha256sum -c` reads."""

import re
from collections.abc import Iterable

from w3mirpy.outputs.seals.signing import SUFFIXES

NAME = "SHA256SUMS"
SEAL_NAMES = tuple(NAME + suffix for suffix in SUFFIXES)
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *](?:\./)?([^\0]+?)\r?")


def written(files: Iterable[tuple[str, str]]) -> bytes:
    """Returns the list of these paths and hashes. The paths are portable, and so need no escaping."""
    return "".join(f"{sha256}  {path}\n" for path, sha256 in sorted(files)).encode()


def parsed(data: bytes) -> tuple[dict[str, str], list[int]]:
    """Returns the hash of each path, and the numbers of the lines that make no sense."""
    hashes, bad = {}, []
    for number, line in enumerate(data.decode(errors="replace").removesuffix("\n").split("\n"), 1):
        match = _LINE.fullmatch(line)
        if match and not {"", ".."} & set(match[2].replace("\\", "/").split("/")):
            hashes[match[2]] = match[1].lower()
        else:
            bad.append(number)
    return hashes, bad
