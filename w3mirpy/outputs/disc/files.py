"""The files of a disc. Each is a real file, in a mirror or in the scratch folder, and is read in blocks."""

import hashlib
import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import DamageError

BLOCK = 1 << 20
OWN_FOLDER = "_disc"


class DiscFile(NamedTuple):
    """One file of a disc."""

    path: str
    """Below the disc's root."""
    source: str
    """Where its bytes are on this machine."""
    size: int
    sha256: str
    on_read: Callable[[int], None] = lambda size: None
    """Is told the size of each block that is read."""

    def blocks(self) -> Iterator[bytes]:
        """Yields the content. Raises MirrorError, before the last block, if it is not what was recorded."""
        digest, left = hashlib.sha256(), self.size
        try:
            with open(self.source, "rb") as stream, ThreadPoolExecutor(1) as hasher:
                while left > BLOCK:
                    # Hashing takes as long as copying, so the two run side by side.
                    block = stream.read(BLOCK)
                    hashing = hasher.submit(digest.update, block)
                    left -= BLOCK
                    self.on_read(len(block))
                    yield block
                    hashing.result()
                block = stream.read(left + 1)
                digest.update(block)
        except OSError as error:
            raise self.fault(f"cannot be read ({error.strerror})") from None
        if digest.hexdigest() != self.sha256:
            raise self.fault("is damaged or was edited")
        self.on_read(len(block))
        yield block

    def read(self) -> bytes:
        """Returns the whole content, checked as by `blocks`."""
        return b"".join(self.blocks())

    def check(self) -> None:
        """Raises MirrorError if the content is not what was recorded."""
        for _ in self.blocks():
            pass

    def check_size(self) -> None:
        """Raises MirrorError for what reading would find too, but perhaps only after gigabytes of other files."""
        if not os.path.isfile(self.source):
            raise self.fault("is missing")
        if os.path.getsize(self.source) != self.size:
            raise self.fault("is damaged or was edited")

    def fault(self, what: str) -> DamageError:
        """Returns the error to raise when the source file is not as it should be."""
        return DamageError(f"{self.source} {what}; 'w3mir verify' lists such files, and 'w3mir' repairs them")


class Scratch:
    """Holds the files that exist only on the disc."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()

    def new_path(self) -> Path:
        """Returns a path in the scratch folder that nothing has yet."""
        return self.folder / str(next(self._numbers))

    def add(self, path: str, data: bytes) -> DiscFile:
        """Saves `data`, and returns it as the file that the disc will have at `path`."""
        source = self.new_path()
        source.write_bytes(data)
        return DiscFile(path, str(source), len(data), hashlib.sha256(data).hexdigest())
