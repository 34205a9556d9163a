"""`SHA256SUMS`, in the form that `sha256sum -c` reads."""

import re
from collections.abc import Iterable

NAME = "SHA256SUMS"
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *](?:\./)?([^\0]+?)\r?")


def written(files: Iterable[tuple[str, str]]) -> bytes:
    """`files` gives paths, which are portable and so need no escaping, with their hashes."""
    return "".join(f"{sha256}  {path}\n" for path, sha256 in sorted(files)).encode()


def parsed(data: bytes) -> tuple[dict[str, str], list[int]]:
    """The hash of each path, and the numbers of the lines that make no sense."""
    hashes, bad = {}, []
    for number, line in enumerate(data.decode(errors="replace").removesuffix("\n").split("\n"), 1):
        match = _LINE.fullmatch(line)
        if match and not {"", ".."} & set(match[2].replace("\\", "/").split("/")):
            hashes[match[2]] = match[1].lower()
        else:
            bad.append(number)
    return hashes, bad
