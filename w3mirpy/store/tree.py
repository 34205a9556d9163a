"""The files that a user sees, and the order of writes that keeps each one whole and each foreign one safe.

A file is first written under `.w3mir/tmp/`. Then the record is committed, with the file's hash and a note of the
pending rename. Only then is it renamed. So whatever stands at a path has the recorded hash or the one before it,
or else it is not ours.
"""

import contextlib
import itertools
import os
import stat
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from w3mirpy.base import platform
from w3mirpy.base.caches import BoundedDict
from w3mirpy.base.permissions import apply_umask
from w3mirpy.store.cleaning import fold
from w3mirpy.store.database import STATE, Database
from w3mirpy.store.format1 import tables
from w3mirpy.store.model import FileState
from w3mirpy.store.objects import Objects, digest, discard, file_digest
from w3mirpy.store.state import MirrorState

ORPHAN, GENERATED = tables.ORPHAN, tables.GENERATED
DISPLACED = "displaced"
"""The folder under `.w3mir/` for the user's files that were in the way."""
_COLUMNS = "path, source, origin, hash, size, mtime, run"


class File(NamedTuple):
    path: str
    source: int
    """The id of the resource that it shows, or GENERATED, or ORPHAN if it is to be deleted."""
    origin: str
    """The hash of the original that it was made from, or a generated file's stamp."""
    hash: str
    size: int
    mtime: int
    run: int
    """The number of the run that wrote it."""


class _Staged(NamedTuple):
    temporary: str
    prior: File | None
    """The file of ours that it will replace."""


def _is_plain_folder(location: str) -> bool:
    return os.path.isdir(location) and not platform.is_link(location)


def _is_free(top: str, name: str) -> bool:
    """Whether nothing has that name below `top`, and only plain folders lie between the two."""
    between = (platform.below(top, str(folder)) for folder in PurePosixPath(name).parents[:-1])
    is_blocked = any(os.path.lexists(folder) and not _is_plain_folder(folder) for folder in between)
    return not (is_blocked or os.path.lexists(platform.below(top, name)))


class Tree:
    def __init__(self, root: str, db: Database, objects: Objects, warn: Callable[[str], None]) -> None:
        self._db, self._objects, self._warn = db, objects, warn
        self._at = partial(platform.below, root)
        last_run = MirrorState(db).run_number
        self.run = last_run + 1 if db.writable else last_run
        self.umask: int | None = None
        self.changed = False
        self._staged: dict[str, _Staged] = {}
        self._made_folders = BoundedDict[str, bool](20_000)

    @cached_property
    def ignores_case(self) -> bool:
        """Whether the mirror's disk takes `A` and `a` for one name."""
        return os.path.exists(self._at(STATE.upper()))

    def get(self, path: str) -> File | None:
        row = self._db.parsed(f"SELECT json_array({_COLUMNS}) FROM files WHERE path = ?", path)
        return File._make(row) if row else None

    def files(self) -> Iterator[File]:
        """Every file of the mirror, by path."""
        return map(File._make, self._db.scroll("files", _COLUMNS, f"source != {ORPHAN}"))

    def sourceless(self, source: int) -> Iterator[File]:
        """The files whose source is ORPHAN, or those whose source is GENERATED."""
        return map(File._make, self._db.scroll("files", _COLUMNS, "source <= 0 AND source = ?", [source]))

    def unplaced(self) -> set[str]:
        """The paths whose new bytes a killed run has recorded, but not put in place."""
        rows = self._db.run("SELECT temporary, path FROM staged").fetchall()
        return {path for name, path in rows if os.path.exists(f"{self._objects.scratch}/{name}")}

    def location(self, path: str) -> str:
        """Where the file's bytes are now."""
        return self._staged[path].temporary if path in self._staged else self._at(path)

    def exists(self, file: File) -> bool:
        return os.path.isfile(self.location(file.path))

    def is_intact(self, file: File, *, thorough: bool = False) -> bool:
        """Unless `thorough`, a file with the recorded size and date is taken on trust."""
        return self._matches(self.location(file.path), file, thorough=thorough)

    def _matches(self, location: str, file: File, *, thorough: bool) -> bool:
        try:
            status = os.lstat(location)
        except (FileNotFoundError, NotADirectoryError):
            return False
        if not stat.S_ISREG(status.st_mode) or status.st_size != file.size:
            return False
        if status.st_mtime_ns == file.mtime and (not thorough or file.run == self.run):
            return True
        if file_digest(location) != file.hash:
            return False
        if self._db.writable and status.st_mtime_ns != file.mtime:
            sql = "UPDATE files SET mtime = ? WHERE path = ? AND hash = ?"
            self._db.run(sql, (status.st_mtime_ns, file.path, file.hash))
        return True

    def distrust(self, path: str) -> None:
        """Makes the next check read the file."""
        self._db.run("UPDATE files SET mtime = -1 WHERE path = ?", (path,))

    def put(self, path: str, temporary: str, hash: str, source: int, origin: str, mtime: float | None = None) -> None:
        """Has `temporary` become `path` at the next `commit`."""
        if mtime is not None:
            with contextlib.suppress(OverflowError, OSError):
                os.utime(temporary, (mtime, mtime))
        if path in self._staged:
            earlier, prior = self._staged[path]
            discard(earlier)
        else:
            prior = self.get(path)
        apply_umask(temporary, self.umask)
        self._staged[path] = _Staged(temporary, prior)
        self.enter(path, hash, source, origin)

    def put_bytes(self, path: str, data: bytes, source: int, origin: str) -> bool:
        """As `put`, but a file that already has these bytes is not touched. Says whether it was written."""
        hash, file = digest(data), self.get(path)
        if file and file.hash == hash and self.is_intact(file):
            self.assign(path, source, origin)
            return False
        self.put(path, self._objects.write_temporary(data), hash, source, origin)
        return True

    def enter(self, path: str, hash: str, source: int, origin: str) -> None:
        """Records a file that is already there as ours."""
        status = os.lstat(self.location(path))
        # A file that this run did not write is synced before it is replaced.
        run = self.run if path in self._staged else 0
        row = File(path, source, origin, hash, status.st_size, status.st_mtime_ns, run)
        self._db.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.changed = True

    def assign(self, path: str, source: int, origin: str | None = None) -> None:
        """Changes what a file stands for, and not the file."""
        sql = "UPDATE files SET source = ?, origin = coalesce(?, origin) WHERE path = ?"
        self._db.run(sql, (source, origin, path))

    def forget(self, path: str) -> None:
        """The file is no longer ours. It stays on disk."""
        self._db.run("DELETE FROM files WHERE path = ?", (path,))

    def commit(self) -> None:
        """Commits the record, and then renames the files that were `put` since the last time."""
        staged, self._staged = self._staged, {}
        platform.sync_closed([temporary for temporary, prior in staged.values() if prior and prior.run != self.run])
        notes = [(os.path.basename(new), path, old.hash if old else "") for path, (new, old) in staged.items()]
        self._db.run_many("INSERT INTO staged VALUES (?, ?, ?)", notes)
        self._db.commit()
        for path, (temporary, prior) in staged.items():
            is_ours = bool(prior and self._matches(self._at(path), prior, thorough=True))
            if prior and is_ours and prior.run == self.run:
                # ext4 flushes a file that is renamed over another, which is wasted on one that this run has just made.
                platform.unlink(self._at(path))
            self._place(temporary, path, is_ours)
        if staged:
            self._db.run("DELETE FROM staged")

    def recover(self) -> None:
        """Finishes the renames that a killed run had committed, and clears its other temporary files."""
        for name, path, prior in self._db.run("SELECT * FROM staged").fetchall():
            temporary, location, file = f"{self._objects.scratch}/{name}", self._at(path), self.get(path)
            is_prior = os.path.isfile(location) and file_digest(location) == prior
            if file and os.path.exists(temporary) and file_digest(temporary) == file.hash:
                self._place(temporary, path, is_prior)
            elif file and is_prior:
                self.enter(path, prior, file.source, "")
                stale = tables.FILE_STATE_NUMBERS[FileState.STALE]
                self._db.run("UPDATE urls SET dirty = ? WHERE id = ?", (stale, file.source))
        self._db.run("DELETE FROM staged")
        MirrorState(self._db).run_number = self.run
        self._db.commit()
        self._objects.clear_temporary()

    def _place(self, temporary: str, path: str, replaces_ours: bool) -> None:
        location = self._at(path)
        if not replaces_ours and self.ignores_case and os.path.lexists(location):
            self._remove_orphaned_namesake(path)
        self._make_folder(path.rpartition("/")[0])
        if not replaces_ours and os.path.lexists(location):
            is_plain = stat.S_ISREG(os.lstat(location).st_mode)
            if not (is_plain and file_digest(location) == file_digest(temporary)):
                self._displace(path)
        platform.replace(temporary, location)

    def _remove_orphaned_namesake(self, path: str) -> None:
        """If it waited for its turn, deleting it would delete the file that has taken its place."""
        folded = fold(path)
        if orphan := next((file for file in self.sourceless(ORPHAN) if fold(file.path) == folded), None):
            self.remove(orphan)

    def _make_folder(self, folder: str) -> None:
        if not folder or folder in self._made_folders:
            return
        self._make_folder(folder.rpartition("/")[0])
        location = self._at(folder)
        linked = os.path.realpath(location) if platform.is_link(location) else ""
        if os.path.lexists(location) and not _is_plain_folder(location):
            self._displace(folder)
        with contextlib.suppress(FileExistsError):
            os.mkdir(location)
            apply_umask(location, self.umask)
        self._made_folders[folder] = True
        if linked:
            self._bring_home(folder, linked)

    def _bring_home(self, folder: str, elsewhere: str) -> None:
        """Copies back our files from a folder that was moved away and left as a symlink."""
        import shutil

        for (path,) in self._db.scroll("files", "path", "path > ? AND path < ?", (folder + "/", folder + "0")):
            if os.path.isfile(source := platform.below(elsewhere, path[len(folder) + 1 :])):
                self._make_folder(path.rpartition("/")[0])
                platform.replace(shutil.copy2(source, self._objects.temporary()), self._at(path))

    def _displace(self, path: str) -> None:
        for number in itertools.count():
            name = f"{number}/{path}" if number else path
            if _is_free(self._at(f"{STATE}/{DISPLACED}"), name):
                break
        place = f"{STATE}/{DISPLACED}/{name}"
        os.makedirs(os.path.dirname(self._at(place)), exist_ok=True)
        platform.rename(self._at(path), self._at(place))
        self._made_folders.clear()
        self._warn(f"{path} was in the way, and w3mir did not write it as it is; moved to {place}")

    def _leads_through_link(self, path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if platform.is_link(self._at(path)):
                return True
        return False

    def remove(self, file: File) -> None:
        """Deletes a file if it is still as we wrote it, and the folders that this empties."""
        location = self._at(file.path)
        if self.is_intact(file, thorough=True) and not self._leads_through_link(file.path):
            platform.unlink(location)
        elif os.path.lexists(location):
            self._warn(f"{file.path} is no longer part of the mirror, but it was edited, so it stays")
        self.forget(file.path)
        self.changed = True
        self._made_folders.clear()
        folder = file.path
        with contextlib.suppress(OSError):
            while (folder := folder.rpartition("/")[0]) and not self._leads_through_link(folder + "/"):
                os.rmdir(self._at(folder))
