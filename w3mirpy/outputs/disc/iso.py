"""ISO 9660 images with Joliet and Rock Ridge names."""

import contextlib
import io
import itertools
import time
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO, cast

import pycdlib
from pycdlib import dates, headervd

from w3mirpy.base.discs import SECTOR
from w3mirpy.outputs.disc.files import BLOCK, DiscFile


class _Content(io.RawIOBase):
    """Opens its file only while pycdlib copies it, which it does once, in blocks of the size that we name."""

    def __init__(self, file: DiscFile) -> None:
        self._item = file
        self._blocks: Iterator[bytes] | None = None

    def seek(self, offset: int, whence: int = 0) -> int:
        self._blocks = self._item.blocks()
        return 0

    def read(self, size: int = -1) -> bytes:
        assert self._blocks
        block = next(self._blocks)
        if size < BLOCK:
            self._blocks = None
        return block


@contextlib.contextmanager
def _stopped_clock(moment: int) -> Iterator[None]:
    """pycdlib stamps everything with the local time, and has no setting for another."""
    clock = SimpleNamespace(**{**vars(time), "time": lambda: float(moment), "localtime": time.gmtime})
    users = [vars(module) for module in (pycdlib.pycdlib, headervd, dates)]
    for names in users:
        names["time"] = clock
    try:
        yield
    finally:
        for names in users:
            names["time"] = time


def _laid_out(files: Sequence[DiscFile], label: str) -> pycdlib.PyCdlib:
    iso = pycdlib.PyCdlib()
    iso.new(interchange_level=3, joliet=3, rock_ridge="1.09", app_ident_str="W3MIR")
    iso.set_relocated_name("RR_MOVED", ".rr_moved")
    assert iso.joliet_vd
    # Set apart, because the two descriptors have room for different lengths and alphabets.
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").strip() or b"W3MIR"
    iso.pvd.volume_identifier = plain[:32].ljust(32)
    iso.joliet_vd.volume_identifier = "".join(c for c in label if c <= "\uffff")[:16].ljust(16).encode("utf-16-be")

    # pycdlib is quadratic unless each name sorts after those before it, in every tree.
    numbers, folders = itertools.count(1), {"": ""}

    def folder(path: str) -> str:
        if path not in folders:
            parent, _, name = path.rpartition("/")
            folders[path] = f"{folder(parent)}/{next(numbers):08}"
            iso.add_directory(folders[path], rr_name=name, joliet_path=f"/{path}", file_mode=0o040555)
        return folders[path]

    for file in sorted(files):
        parent, _, name = file.path.rpartition("/")
        short = f"{folder(parent)}/{next(numbers):08}.;1"
        iso.add_fp(cast(BinaryIO, _Content(file)), file.size, short, name, f"/{file.path}", 0o100444)
    return iso


def image_size(files: Sequence[DiscFile]) -> int:
    """Returns the size in bytes of an image of these files, without reading any."""
    return _laid_out(files, "").pvd.space_size * SECTOR


def write_iso(target: Path, files: Sequence[DiscFile], label: str, moment: int) -> None:
    """Writes an image in which everything is dated `moment`, so the same files give the same bytes."""
    for file in files:
        if not file.size:
            file.read()  # pycdlib never opens these, and one may be empty through damage.
    with _stopped_clock(moment), target.open("wb") as stream:
        _laid_out(files, label).write_fp(stream, BLOCK)
