"""Writes a disc as an image, a zip file or a folder, and puts it where the user asked."""

import contextlib
import os
import shutil
import time
import zipfile
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.files import scratch_folder
from w3mirpy.base.text import human_size
from w3mirpy.links import media
from w3mirpy.outputs.disc.earlier import check_earlier_disc
from w3mirpy.outputs.disc.files import DiscFile, Scratch

_COMPRESSIBLE = (*media.SCANNED, media.TEXT, media.JSON)
_FIRST_ZIP_DATE = 315532800
_UNIX = 3


class Form(Enum):
    """What a disc is written as."""

    ISO = auto()
    ZIP = auto()
    FOLDER = auto()


def form_of(out: Path) -> Form:
    """Returns the form that the name's suffix asks for."""
    return {".iso": Form.ISO, ".zip": Form.ZIP}.get(out.suffix.lower(), Form.FOLDER)


def numbered(out: Path, number: int) -> Path:
    """Returns the name of one disc of several, such as `out-2.iso`."""
    if form_of(out) is Form.FOLDER:
        return out.with_name(f"{out.name}-{number}")
    return out.with_stem(f"{out.stem}-{number}")


@contextlib.contextmanager
def scratch_beside(out: Path) -> Iterator[Scratch]:
    """Makes a scratch folder on the file system of `out`, so that a finished disc takes its name in one step."""
    try:
        with scratch_folder(out.parent, ".w3mir-disc-", ".part") as folder:
            yield Scratch(folder)
    except OSError as error:
        raise MirrorError(f"cannot write {out}: {error.strerror or error}") from None


def check_replaceable(out: Path) -> None:
    """Raises MirrorError if something is at `out` that a disc may not replace."""
    if form_of(out) is not Form.FOLDER:
        if out.exists() and not out.is_file():
            raise MirrorError(f"cannot write {out}: it exists and is not a file")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        check_earlier_disc(out)


def check_room(out: Path, needed: int) -> None:
    """Raises MirrorError if `needed` bytes will not fit. A zip file is let through, as its size is not known."""
    free = shutil.disk_usage(out.parent).free
    if needed > free and form_of(out) is not Form.ZIP:
        raise MirrorError(f"cannot write {out}: no space for {human_size(needed)}; {human_size(free)} is free")


def _write_folder(target: Path, files: Sequence[DiscFile], moment: int) -> None:
    for file in files:
        path = platform.deep(target) / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.writelines(file.blocks())
        os.utime(path, (moment, moment))


def _write_zip(target: Path, files: Sequence[DiscFile], moment: int) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for file in sorted(files):
            entry = zipfile.ZipInfo(file.path, time.gmtime(max(moment, _FIRST_ZIP_DATE))[:6])
            entry.create_system = _UNIX
            entry.external_attr = 0o100644 << 16
            entry.file_size = file.size
            if media.by_extension(file.path) in _COMPRESSIBLE:
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as stream:
                for block in file.blocks():
                    stream.write(block)


def write(target: Path, form: Form, files: Sequence[DiscFile], label: str, moment: int) -> None:
    """Writes one disc to the new path `target`, with all files dated `moment`."""
    if form is Form.FOLDER:
        _write_folder(target, files, moment)
        return
    if form is Form.ZIP:
        _write_zip(target, files, moment)
    else:
        from w3mirpy.outputs.disc.iso import write_iso

        write_iso(target, files, label, moment)
    sync(target)


def sync(written: Path) -> None:
    """It may be about to replace a good file, and some file systems only now say that they are full."""
    with written.open("r+b") as stream:
        platform.sync(stream.fileno())


def put_in_place(finished: Path, out: Path, scratch: Scratch) -> None:
    """Gives a finished disc its name, in place of an older file or folder."""
    if not out.is_dir():
        platform.replace(finished, out)
        return
    # A folder cannot be replaced in one step. The earlier one is deleted with the scratch folder.
    folder, earlier = out.resolve(), scratch.new_path()
    try:
        platform.rename(folder, earlier)
        platform.rename(finished, folder)
    finally:
        if not folder.exists():
            platform.rename(earlier, folder)
