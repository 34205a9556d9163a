"""Reads an ISO image through both of its sets of names, since a system may use either."""

from collections.abc import Iterator
from typing import BinaryIO

import pycdlib
from pycdlib.dr import DirectoryRecord

from w3mirpy.base.discs import SECTOR
from w3mirpy.outputs.disc.files import BLOCK

_Extents = tuple[tuple[int, int], ...]


def _extents(first: DirectoryRecord) -> _Extents:
    """Where the bytes lie. A file of 4 GiB or more has several pieces."""
    found = []
    record: DirectoryRecord | None = first
    while record is not None:
        if record.data_length:
            found.append((record.extent_location() * SECTOR, record.data_length))
        record = record.data_continuation
    return tuple(found)


def _files(root: DirectoryRecord, joliet: bool) -> dict[str, _Extents]:
    files: dict[str, _Extents] = {}
    folders, seen = [("", root)], set()
    while folders:
        prefix, folder = folders.pop()
        if id(folder) in seen:
            raise ValueError("a folder holds itself")
        seen.add(id(folder))
        for child in folder.children[2:]:
            rock_ridge = child.rock_ridge
            if rock_ridge and rock_ridge.relocated_record():
                continue
            if joliet:
                name = child.file_identifier().decode("utf-16-be", "replace").removesuffix(";1")
            else:
                name = (rock_ridge.name() if rock_ridge else child.file_identifier()).decode(errors="replace")
            # Rock Ridge keeps a very deep folder elsewhere, and leaves a pointer to it.
            if rock_ridge and rock_ridge.cl_to_moved_dr:
                child = rock_ridge.cl_to_moved_dr
            if child.is_dir():
                folders.append((f"{prefix}{name}/", child))
            else:
                files.setdefault(prefix + name, _extents(child))
    return files


class Image:
    """The `FileSource` for an ISO image."""

    def __init__(self, file: BinaryIO) -> None:
        """Raises ValueError if the image's directories are damaged."""
        self._file = file
        self._trees: dict[str, dict[str, _Extents]] = {}
        iso = pycdlib.PyCdlib()
        try:
            iso.open_fp(file)
            if iso.has_rock_ridge():
                self._trees["Rock Ridge"] = _files(iso.pvd.root_directory_record(), joliet=False)
            if iso.joliet_vd:
                self._trees["Joliet"] = _files(iso.joliet_vd.root_directory_record(), joliet=True)
        except Exception as error:  # On damaged input, pycdlib raises errors of every kind.
            raise ValueError(str(error) or type(error).__name__) from None

    def paths(self) -> Iterator[str]:
        return iter({path: None for tree in self._trees.values() for path in tree})

    def has(self, path: str) -> bool:
        return any(path in tree for tree in self._trees.values())

    def blocks(self, path: str) -> Iterator[bytes]:
        places = {tree.get(path) for tree in self._trees.values()}
        if None in places or len(places) != 1:
            raise OSError("the Rock Ridge and Joliet directories do not agree on it")
        for start, size in places.pop() or ():
            for at in range(start, start + size, BLOCK):
                self._file.seek(at)
                if not (block := self._file.read(min(BLOCK, start + size - at))):
                    raise OSError("the image ends too soon")
                yield block
