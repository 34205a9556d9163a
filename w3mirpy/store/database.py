"""`.referers`: the SQLite file, its format, and the lock that keeps a second run out."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from w3mirpy.errors import MirrorError

RECORD, STATE = ".referers", ".w3mir"
FORMAT = 1
IF_DAMAGED = "Move it away, and the next run builds a new one"
_APPLICATION = int.from_bytes(b"w3mi")
_MAGIC = b"SQLite format 3\0"

_VERSION = """
    status INTEGER NOT NULL DEFAULT 0, hash TEXT NOT NULL DEFAULT '', size INTEGER NOT NULL DEFAULT 0,
    type TEXT NOT NULL DEFAULT '', charset TEXT NOT NULL DEFAULT '', etag TEXT NOT NULL DEFAULT '',
    modified TEXT NOT NULL DEFAULT '', filename TEXT NOT NULL DEFAULT '', robots TEXT NOT NULL DEFAULT '',
    fetched INTEGER NOT NULL DEFAULT 0, target INTEGER NOT NULL DEFAULT 0, fragment TEXT NOT NULL DEFAULT '',
    scanned TEXT NOT NULL DEFAULT ''"""
_NUMBERS = "twin adopted guest found gone dirty moved checked checked_at walk roles depth redirects nesting via"
_TEXTS = "name wanted listed listed_then outcome reason detail"
_SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, url TEXT NOT NULL, {_VERSION},
    {", ".join(f"{name} INTEGER NOT NULL DEFAULT 0" for name in _NUMBERS.split())},
    {", ".join(f"{name} TEXT NOT NULL DEFAULT ''" for name in _TEXTS.split())});
CREATE INDEX dirty_urls ON urls (id) WHERE dirty;
CREATE INDEX moved_urls ON urls (id) WHERE moved;
CREATE INDEX twins ON urls (twin) WHERE twin;
CREATE TABLE held (id INTEGER PRIMARY KEY, heir_of INTEGER NOT NULL, {_VERSION});
CREATE INDEX heirs ON held (heir_of);
CREATE TABLE links (src INTEGER, dst INTEGER, role INTEGER NOT NULL, PRIMARY KEY (src, dst)) WITHOUT ROWID;
CREATE TABLE scans (id INTEGER PRIMARY KEY, scan BLOB NOT NULL);
CREATE TABLE queue (seq INTEGER PRIMARY KEY, id INTEGER NOT NULL);
CREATE TABLE names (fold TEXT PRIMARY KEY, path TEXT NOT NULL, doc INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, source INTEGER NOT NULL, origin TEXT NOT NULL, hash TEXT NOT NULL,
    size INTEGER NOT NULL, mtime INTEGER NOT NULL, run INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX sourceless_files ON files (source) WHERE source <= 0;
CREATE TABLE staged (temporary TEXT PRIMARY KEY, path TEXT NOT NULL, prior TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pins (hash TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
"""


def _header(root: Path) -> bytes:
    try:
        with open(root / RECORD, "rb") as file:
            return file.read(100)
    except FileNotFoundError:
        return b""


def is_mirror(root: Path) -> bool:
    return (root / RECORD).exists()


def is_old_mirror(root: Path) -> bool:
    """Whether `.referers` is the text file of w3mir 1.0.10."""
    header = _header(root)
    return bool(header) and b"\0" not in header


def _refuse_newer(root: Path, version: int) -> None:
    if version > FORMAT:
        raise MirrorError(
            f"{root / RECORD} has format {version}, and this w3mir knows only {FORMAT}: "
            "it was made by a newer release. Upgrade w3mirpy; the mirror was not touched"
        )


def check_format(root: Path) -> None:
    """Reads the header alone, so that a refused mirror gets no lock file or journal."""
    header = _header(root)
    if header.startswith(_MAGIC):
        _refuse_newer(root, int.from_bytes(header[60:64]))
    elif header and not is_old_mirror(root):
        raise MirrorError(f"{root / RECORD} is damaged. {IF_DAMAGED}")


def lock(root: Path) -> sqlite3.Connection:
    """SQLite's own lock works on every system and ends with the process. Closing the result frees it."""
    connection = sqlite3.connect(root / STATE / "lock", timeout=0, isolation_level=None)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        connection.close()
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise MirrorError(f"the mirror in {root} is locked: another w3mir or w3mfix is working there") from None
        raise
    return connection


class Database:
    """One connection. A writable one is always inside a transaction, which `commit` ends and renews."""

    def __init__(self, root: Path, *, writable: bool) -> None:
        self.writable = writable
        address = f"{(root / RECORD).absolute().as_uri()}?mode={'rwc' if writable else 'ro'}"
        self._connection = sqlite3.connect(
            address, uri=True, isolation_level=None, check_same_thread=False, cached_statements=256
        )
        self.run, self.run_many = self._connection.execute, self._connection.executemany
        version = self.value("PRAGMA user_version")
        _refuse_newer(root, version)
        if version and self.value("PRAGMA application_id") != _APPLICATION:
            raise MirrorError(f"{root / RECORD} is a database of some other program")
        if not (version or writable):
            raise MirrorError(f"nothing has been mirrored in {root} yet")
        self.run("PRAGMA cache_size = -24000")
        if writable:
            # A new file has nothing to protect, and every sync spared is felt in a short run.
            self.run(f"PRAGMA synchronous = {'NORMAL' if version else 'OFF'}")
            self.run("PRAGMA journal_mode = WAL")
            if not version:
                self._connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            self.run("PRAGMA synchronous = NORMAL")
            self.run("PRAGMA wal_autocheckpoint = 8000")
            self.run("BEGIN")

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    def scroll(self, table: str, columns: str, where: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        """Rows in the order of their first column, a batch at a time, so that the caller may write meanwhile."""
        first = columns.partition(",")[0]
        sql = f"SELECT {columns} FROM {table} WHERE ({where}) {{}} ORDER BY {first} LIMIT 500"
        rows = self.run(sql.format(""), parameters).fetchall()
        while rows:
            yield from rows
            rows = self.run(sql.format(f"AND {first} > ?"), (*parameters, rows[-1][0])).fetchall()

    def get(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def set(self, key: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def commit(self) -> None:
        self.run("COMMIT")
        self.run("BEGIN")

    def close(self) -> None:
        """Drops what was not committed, and leaves one file that read-only media can serve."""
        if self.writable:
            with contextlib.suppress(sqlite3.Error):
                self._connection.rollback()
                self.run("PRAGMA busy_timeout = 200")
                self.run("PRAGMA journal_mode = DELETE")
        self._connection.close()
