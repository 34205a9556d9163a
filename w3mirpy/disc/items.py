"""The files of a disc. Each is a real file, in a mirror or in the scratch folder, and is read in blocks."""

import hashlib
import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from w3mirpy.errors import MirrorError

BLOCK = 1 << 20
OWN_FOLDER = "_disc"


class Item(NamedTuple):
    path: str
    """Below the disc's root."""
    source: str
    size: int
    sha256: str

    def blocks(self) -> Iterator[bytes]:
        """The content. Raises MirrorError, before the last block, if it is not what was recorded."""
        digest, left = hashlib.sha256(), self.size
        try:
            with open(self.source, "rb") as file, ThreadPoolExecutor(1) as hasher:
                while left > BLOCK:
                    # Hashing takes as long as copying, so the two run side by side.
                    hashing = hasher.submit(digest.update, block := file.read(BLOCK))
                    left -= BLOCK
                    yield block
                    hashing.result()
                digest.update(block := file.read(left + 1))
        except OSError as error:
            raise self.fault(f"cannot be read ({error.strerror})") from None
        if digest.hexdigest() != self.sha256:
            raise self.fault("is damaged or was edited")
        yield block

    def read(self) -> bytes:
        return b"".join(self.blocks())

    def fault(self, what: str) -> MirrorError:
        return MirrorError(f"{self.source} {what}; 'w3mir verify' lists such files, and 'w3mir' repairs them")


class Scratch:
    """Holds the files that exist only on the disc."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()

    def new_path(self) -> Path:
        return self.folder / str(next(self._numbers))

    def item(self, path: str, data: bytes) -> Item:
        source = self.new_path()
        source.write_bytes(data)
        return Item(path, str(source), len(data), hashlib.sha256(data).hexdigest())
