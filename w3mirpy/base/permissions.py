"""The `Umask` directive. The process's own umask is left alone, since other threads share it."""

import contextlib
import os
import stat
from os import PathLike
from pathlib import Path

from w3mirpy.base import platform


def apply_umask(path: str | PathLike[str], umask: int | None) -> None:
    """Gives a file or folder the permissions that it would have got under `umask`, if there is one."""
    if umask is None or not platform.HAS_FILE_MODES:
        return
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        return
    wanted = (0o777 & ~umask) | (mode & stat.S_ISGID) if stat.S_ISDIR(mode) else 0o666 & ~umask
    if stat.S_IMODE(mode) != wanted:
        # Another user may own the file, and some file systems have no permissions.
        with contextlib.suppress(PermissionError):
            os.chmod(path, wanted)


def apply_umask_below(folder: Path, umask: int | None) -> None:
    """As `apply_umask`, for a folder and all that is in it."""
    if umask is None:
        return
    apply_umask(folder, umask)
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            apply_umask(os.path.join(parent, name), umask)


def make_folders(folder: Path, umask: int | None) -> None:
    """Makes a folder and those above it, where they are missing."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for each in missing:
        apply_umask(each, umask)
