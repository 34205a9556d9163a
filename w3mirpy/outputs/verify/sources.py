"""One way to read a folder, a zip file and an ISO image."""

import contextlib
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.outputs.disc.files import BLOCK


class FileSource(Protocol):
    """Files that can be listed and read by their relative paths."""

    def paths(self) -> Iterator[str]:
        """Yields the path of every file."""

    def has(self, path: str) -> bool:
        """Says whether there is a file at `path`, readable or not."""

    def blocks(self, path: str) -> Iterator[bytes]:
        """Yields the content. Raises OSError if the file cannot be read."""


class Folder:
    """The `FileSource` for a folder."""

    def __init__(self, root: Path) -> None:
        self._root = platform.deep(root)

    def paths(self) -> Iterator[str]:
        for folder, _, names in os.walk(self._root):
            yield from (Path(folder, name).relative_to(self._root).as_posix() for name in names)

    def _place(self, path: str) -> str:
        return platform.below(str(self._root), path)

    def has(self, path: str) -> bool:
        return os.path.lexists(self._place(path))

    def blocks(self, path: str) -> Iterator[bytes]:
        if not stat.S_ISREG(os.stat(self._place(path)).st_mode):
            raise OSError("it is not a plain file")
        with open(self._place(path), "rb") as file:
            while block := file.read(BLOCK):
                yield block


class Zip:
    """The `FileSource` for a zip file."""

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
def opened(place: Path) -> Iterator[FileSource]:
    """Opens a folder, zip file or image, or raises MirrorError.

    It goes by content, not by name, so that a drive such as /dev/sr0 can be read too.
    """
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
                from w3mirpy.outputs.verify.image import Image

                source: FileSource = Image(file)
            elif start.startswith(b"PK"):
                source = Zip(stack.enter_context(zipfile.ZipFile(file)))
            else:
                raise MirrorError(f"{place} is not a folder, an ISO image or a zip file, or its start is damaged")
        except OSError as error:
            raise MirrorError(f"cannot read {place}: {error.strerror or error}") from None
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise MirrorError(f"{place} is damaged: its list of files cannot be read ({error})") from None
        yield source
