"""One way to read a folder, a zip file and an ISO image."""

import contextlib
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from w3mirpy.errors import MirrorError

BLOCK = 1 << 20


class Tree(Protocol):
    def paths(self) -> Iterator[str]: ...

    def has(self, path: str) -> bool: ...

    def blocks(self, path: str) -> Iterator[bytes]:
        """Raises OSError if the file cannot be read."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def paths(self) -> Iterator[str]:
        for folder, _, names in os.walk(self._root):
            yield from (Path(folder, name).relative_to(self._root).as_posix() for name in names)

    def has(self, path: str) -> bool:
        return os.path.lexists(self._root / path)

    def blocks(self, path: str) -> Iterator[bytes]:
        if not stat.S_ISREG((self._root / path).stat().st_mode):
            raise OSError("it is not a plain file")
        with (self._root / path).open("rb") as file:
            while block := file.read(BLOCK):
                yield block


class Zip:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name: None for name in archive.namelist() if not name.endswith("/")}

    def paths(self) -> Iterator[str]:
        return iter(self._names)

    def has(self, path: str) -> bool:
        return path in self._names

    def blocks(self, path: str) -> Iterator[bytes]:
        try:
            with self._archive.open(path) as file:
                while block := file.read(BLOCK):
                    yield block
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
            raise OSError(str(error)) from None


@contextlib.contextmanager
def opened(place: Path) -> Iterator[Tree]:
    """Goes by content, not by name, so that a drive such as /dev/sr0 can be read too."""
    if place.is_dir():
        yield Folder(place)
        return
    with contextlib.ExitStack() as stack:
        try:
            if place.is_fifo():
                raise OSError("it is a pipe")
            file = stack.enter_context(place.open("rb"))
            start = file.read(0x8006)
            if start[0x8001:] == b"CD001" and not start.startswith(b"PK"):
                from w3mirpy.verify.image import Image

                tree: Tree = Image(file)
            elif start.startswith(b"PK"):
                tree = Zip(stack.enter_context(zipfile.ZipFile(file)))
            else:
                raise MirrorError(f"{place} is not a folder, an ISO image or a zip file, or its start is damaged")
        except OSError as error:
            raise MirrorError(f"cannot read {place}: {error.strerror or error}") from None
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise MirrorError(f"{place} is damaged: its list of files cannot be read ({error})") from None
        yield tree
