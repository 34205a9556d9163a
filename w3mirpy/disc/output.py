"""Puts trees where the user asked: all of them whole, or none."""

import contextlib
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from w3mirpy.disc.items import Item, Scratch
from w3mirpy.errors import MirrorError
from w3mirpy.links import media
from w3mirpy.text import human_size

_COMPRESSIBLE = (*media.SCANNED, media.TEXT, media.JSON)
_FIRST_ZIP_DATE = 315532800


def kind_of(out: Path) -> str:
    """`.iso`, `.zip`, or nothing for a folder."""
    return suffix if (suffix := out.suffix.lower()) in (".iso", ".zip") else ""


def numbered(out: Path, number: int) -> Path:
    return out.with_stem(f"{out.stem}-{number}") if kind_of(out) else out.with_name(f"{out.name}-{number}")


@contextlib.contextmanager
def scratch_beside(out: Path) -> Iterator[Scratch]:
    """On the file system of `out`, so that a finished disc takes its name in one step."""
    try:
        with tempfile.TemporaryDirectory(".part", ".w3mir-disc-", out.parent, ignore_cleanup_errors=True) as folder:
            yield Scratch(Path(folder))
    except OSError as error:
        raise MirrorError(f"cannot write {out}: {error.strerror or error}") from None


def check_replaceable(out: Path) -> None:
    if kind_of(out):
        if out.exists() and not out.is_file():
            raise MirrorError(f"cannot write {out}: it exists and is not a file")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise MirrorError(f"cannot write {out}: it exists and is not an empty folder; remove it or name another")


def check_room(out: Path, needed: int) -> None:
    free = shutil.disk_usage(out.parent).free
    if needed > free and kind_of(out) != ".zip":
        raise MirrorError(f"cannot write {out}: no space for {human_size(needed)}; {human_size(free)} is free")


def _write_folder(target: Path, items: Sequence[Item], moment: int) -> None:
    for item in items:
        path = target / item.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.writelines(item.blocks())
        os.utime(path, (moment, moment))


def _write_zip(target: Path, items: Sequence[Item], moment: int) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for item in sorted(items):
            entry = zipfile.ZipInfo(item.path, time.gmtime(max(moment, _FIRST_ZIP_DATE))[:6])
            entry.create_system, entry.external_attr, entry.file_size = 3, 0o100644 << 16, item.size
            if media.by_extension(item.path) in _COMPRESSIBLE:
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                for block in item.blocks():
                    file.write(block)


def write(target: Path, kind: str, items: Sequence[Item], label: str, moment: int) -> None:
    if not kind:
        _write_folder(target, items, moment)
        return
    if kind == ".zip":
        _write_zip(target, items, moment)
    else:
        from w3mirpy.disc.iso import write_iso

        write_iso(target, items, label, moment)
    # It may be about to replace a good image, and some file systems only now say that they are full.
    with target.open("r+b") as file:
        os.fsync(file.fileno())


def put_in_place(finished: Path, out: Path) -> None:
    if out.is_dir():
        out.rmdir()
    finished.replace(out)
