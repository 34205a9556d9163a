"""What the WARC files of one folder hold, so that a later record can refer to an earlier one."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import MirrorError

INDEX_NAME = ".w3mir-index"
WarcIndexError = sqlite3.Error
"""What any method of `WarcIndex` may raise, as when the disk is full."""
_VERSION = 1
_SCHEMA = f"""
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, final_size INTEGER);
CREATE TABLE bodies (
    key BLOB PRIMARY KEY, file INTEGER, end INTEGER, record TEXT, url TEXT, date TEXT, digest TEXT) WITHOUT ROWID;
CREATE TABLE versions (url TEXT PRIMARY KEY, etag TEXT, modified TEXT, body BLOB) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
"""


class Original(NamedTuple):
    """A response record."""

    record: str
    url: str
    date: str
    digest: str


class WarcIndex:
    """Keeps other runs out of the folder while it is open. Its user must let in one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / INDEX_NAME, timeout=0, check_same_thread=False)
        try:
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise MirrorError(f"{folder / INDEX_NAME} was written by a newer w3mir")
            if not version:
                self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        except sqlite3.Error as error:
            self._db.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise MirrorError(f"another run is writing WARC files to {folder}") from None
            raise MirrorError(f"cannot use {folder / INDEX_NAME}: {error}. If it is damaged, delete it") from None

    def files(self) -> list[tuple[int, str, int | None]]:
        """Number, name and size. A file that was never closed has no size."""
        return self._db.execute("SELECT id, name, final_size FROM files").fetchall()

    def add_file(self) -> int:
        return self._db.execute("INSERT INTO files (name) VALUES ('')").lastrowid or 0

    def name_file(self, file: int, name: str) -> None:
        self._db.execute("UPDATE files SET name = ? WHERE id = ?", (name, file))
        self.commit()

    def close_file(self, file: int, size: int) -> None:
        """With a size of 0, the file is forgotten."""
        self._db.execute("DELETE FROM bodies WHERE file = ? AND end > ?", (file, size))
        self._db.execute("UPDATE files SET final_size = ? WHERE id = ?", (size, file))
        self._db.execute("DELETE FROM files WHERE final_size = 0")
        self.commit()

    def original(self, key: bytes) -> Original | None:
        row = self._db.execute("SELECT record, url, date, digest FROM bodies WHERE key = ?", (key,)).fetchone()
        return Original(*row) if row else None

    def add_original(self, key: bytes, file: int, end: int, original: Original) -> None:
        self._db.execute("INSERT OR IGNORE INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)", (key, file, end, *original))

    def note_version(self, url: str, etag: str, modified: str, key: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?)", (url, etag, modified, key))

    def version(self, url: str, etag: str, modified: str) -> Original | None:
        """The record that holds the version of `url` which a conditional request names."""
        query = "SELECT body FROM versions WHERE url = ? AND ? IN ('', etag) AND ? IN ('', modified)"
        row = self._db.execute(query, (url, etag, modified)).fetchone()
        return self.original(row[0]) if row else None

    def commit(self) -> None:
        self._db.commit()

    def close(self) -> None:
        self._db.close()
