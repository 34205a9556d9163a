"""The files that a user sees, and the order of writes that keeps each one whole and each foreign one safe.

A file is first written under `.w3mir/tmp/`. Then the record is committed, with the file's hash and a note of the
pending rename. Only then is it renamed. So whatever stands at a path has the recorded hash or the one before it,
or else it is not ours.
"""

import contextlib
import itertools
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from w3mirpy.store.database import STATE, Database
from w3mirpy.store.naming import fold
from w3mirpy.store.objects import Objects, digest, discard, file_digest

ORPHAN, GENERATED = 0, -1


class File(NamedTuple):
    path: str
    source: int
    """The document that it shows, or GENERATED, or ORPHAN if it is to be deleted."""
    origin: str
    """The hash of the original that it was made from, or a generated file's stamp."""
    hash: str
    size: int
    mtime: int
    run: int


class Tree:
    def __init__(self, root: str, db: Database, objects: Objects, warn: Callable[[str], None]) -> None:
        self._root, self._db, self._objects, self._warn = root, db, objects, warn
        self.run: int = db.get("run", 0) + db.writable
        self.changed = False
        self._staged: dict[str, tuple[str, File | None]] = {}
        self._folders = {""}

    def get(self, path: str) -> File | None:
        row = self._db.run("SELECT * FROM files WHERE path = ?", (path,)).fetchone()
        return File._make(row) if row else None

    def files(self) -> Iterator[File]:
        """Every file of the mirror, by path."""
        return map(File._make, self._db.scroll("files", ", ".join(File._fields), f"source != {ORPHAN}"))

    def sourceless(self, source: int) -> Iterator[File]:
        return map(
            File._make, self._db.scroll("files", ", ".join(File._fields), "source <= 0 AND source = ?", [source])
        )

    def location(self, path: str) -> str:
        """Where the file's bytes are now."""
        return self._staged[path][0] if path in self._staged else f"{self._root}/{path}"

    def exists(self, file: File) -> bool:
        return os.path.isfile(self.location(file.path))

    def is_claimed(self, path: str) -> bool:
        """Whether a document that has a copy holds this name."""
        sql = "SELECT 1 FROM names JOIN urls ON id = doc WHERE fold IN (?, ?) AND path = ?1 AND hash != ''"
        return bool(self._db.value(sql, path, fold(path)))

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
        self._staged[path] = temporary, prior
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
        row = File(path, source, origin, hash, status.st_size, status.st_mtime_ns, self.run * (path in self._staged))
        self._db.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.changed = True

    def assign(self, path: str, source: int, origin: str | None = None) -> None:
        sql = "UPDATE files SET source = ?, origin = coalesce(?, origin) WHERE path = ?"
        self._db.run(sql, (source, origin, path))

    def commit(self) -> None:
        staged, self._staged = self._staged, {}
        for temporary, prior in staged.values():
            if prior and prior.run != self.run:
                _sync(temporary)
        notes = [(os.path.basename(new), path, old.hash if old else "") for path, (new, old) in staged.items()]
        self._db.run_many("INSERT INTO staged VALUES (?, ?, ?)", notes)
        self._db.commit()
        for path, (temporary, prior) in staged.items():
            is_ours = bool(prior and self._matches(f"{self._root}/{path}", prior, thorough=True))
            if prior and is_ours and prior.run == self.run:
                # ext4 flushes a file that is renamed over another, which is wasted on one that this run has just made.
                os.unlink(f"{self._root}/{path}")
            self._place(temporary, path, is_ours)
        if staged:
            self._db.run("DELETE FROM staged")

    def recover(self) -> None:
        """Finishes the renames that a killed run had committed, and clears its other temporary files."""
        for name, path, prior in self._db.run("SELECT * FROM staged").fetchall():
            temporary, location, file = f"{self._objects.scratch}/{name}", f"{self._root}/{path}", self.get(path)
            is_prior = os.path.isfile(location) and file_digest(location) == prior
            if file and os.path.exists(temporary) and file_digest(temporary) == file.hash:
                self._place(temporary, path, is_prior)
            elif file and is_prior:
                self.enter(path, prior, file.source, "")
                self._db.run("UPDATE urls SET dirty = 1 WHERE id = ?", (file.source,))
        self._db.run("DELETE FROM staged")
        self._db.set("run", self.run)
        self._db.commit()
        shutil.rmtree(self._objects.scratch, ignore_errors=True)
        os.makedirs(self._objects.scratch, exist_ok=True)

    def _place(self, temporary: str, path: str, replaces_ours: bool) -> None:
        location = f"{self._root}/{path}"
        self._make_folder(path.rpartition("/")[0])
        if not replaces_ours and os.path.lexists(location):
            is_plain = stat.S_ISREG(os.lstat(location).st_mode)
            if not (is_plain and file_digest(location) == file_digest(temporary)):
                self._displace(path)
        os.replace(temporary, location)

    def _make_folder(self, folder: str) -> None:
        if folder in self._folders:
            return
        self._make_folder(folder.rpartition("/")[0])
        location = f"{self._root}/{folder}"
        linked = os.path.realpath(location) if os.path.islink(location) else ""
        if os.path.lexists(location) and not stat.S_ISDIR(os.lstat(location).st_mode):
            self._displace(folder)
        with contextlib.suppress(FileExistsError):
            os.mkdir(location)
        if len(self._folders) > 20_000:
            self._folders = {""}
        self._folders.add(folder)
        if linked:
            self._bring_home(folder, linked)

    def _bring_home(self, folder: str, elsewhere: str) -> None:
        """Copies back our files from a folder that was moved away and left as a symlink."""
        for (path,) in self._db.scroll("files", "path", "path > ? AND path < ?", (folder + "/", folder + "0")):
            if os.path.isfile(source := elsewhere + path[len(folder) :]):
                self._make_folder(path.rpartition("/")[0])
                os.replace(shutil.copy2(source, self._objects.temporary()), f"{self._root}/{path}")

    def _displace(self, path: str) -> None:
        for number in itertools.count():
            place = f"{STATE}/displaced/{f'{number}/' if number else ''}{path}"
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                if not self._leads_through_link(place):
                    os.makedirs(os.path.dirname(f"{self._root}/{place}"), exist_ok=True)
                    if not os.path.lexists(f"{self._root}/{place}"):
                        break
        os.rename(f"{self._root}/{path}", f"{self._root}/{place}")
        self._folders = {""}
        self._warn(f"{path} was in the way, and w3mir did not write it as it is; moved to {place}")

    def _leads_through_link(self, path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if os.path.islink(f"{self._root}/{path}"):
                return True
        return False

    def remove(self, file: File) -> None:
        """Deletes a file if it is still as we wrote it, and the folders that this empties."""
        location = f"{self._root}/{file.path}"
        if self.is_intact(file, thorough=True) and not self._leads_through_link(file.path):
            os.unlink(location)
        elif os.path.lexists(location):
            self._warn(f"{file.path} is no longer part of the mirror, but it was edited, so it stays")
        self._db.run("DELETE FROM files WHERE path = ?", (file.path,))
        self.changed, self._folders, folder = True, {""}, file.path
        with contextlib.suppress(OSError):
            while (folder := folder.rpartition("/")[0]) and not self._leads_through_link(folder + "/"):
                os.rmdir(f"{self._root}/{folder}")


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
