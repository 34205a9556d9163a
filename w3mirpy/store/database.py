"""`.referers`: the SQLite file, its format, and the ways to open it."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from w3mirpy.base.errors import DamageError, MirrorError
from w3mirpy.store import journal
from w3mirpy.store.format1 import APPLICATION_ID, FORMAT
from w3mirpy.store.format1.tables import SCHEMA

RECORD, STATE = ".referers", ".w3mir"
IF_DAMAGED = "Move it away, and the next run builds a new one"
_MAGIC = b"SQLite format 3\0"
_parse_json = json.JSONDecoder().raw_decode
_PATIENCE_SECONDS = 30.0
"""How long a reader waits for a run that is folding its log into the record."""


def uri_of(path: PurePath) -> str:
    """Returns the address of an absolute path as SQLite wants it: with a Windows server in the path, not as a host."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else f"file://{uri.removeprefix('file:')}"


def connect(path: Path, options: str, timeout: float) -> sqlite3.Connection:
    """Opens an SQLite file with the options of its URI. The connection begins no transaction by itself."""
    address = f"{uri_of(path.absolute())}?{options}"
    return sqlite3.connect(
        address, timeout, uri=True, isolation_level=None, check_same_thread=False, cached_statements=256
    )


def _stated_format(root: Path) -> int:
    """The format that SQLite reads from the header, without a lock or a journal. 0 if it cannot."""
    try:
        with contextlib.closing(connect(root / RECORD, "mode=ro&immutable=1", 0)) as connection:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])
    except (sqlite3.Error, UnicodeDecodeError):
        return 0


class BlankRecordError(MirrorError):
    """The file is there, but the first run has not got as far as making its tables."""


def _header(root: Path) -> bytes:
    """Only for a file that SQLite cannot read, since closing it frees every lock that this process has on it."""
    try:
        with open(root / RECORD, "rb") as file:
            return file.read(100)
    except FileNotFoundError:
        return b""


def damaged_record(root: Path, problem: str) -> DamageError:
    """Returns the error to raise for a record with this problem."""
    return DamageError(f"{root / RECORD} is damaged: {problem}. {IF_DAMAGED}")


def is_mirror(root: Path) -> bool:
    return (root / RECORD).exists()


def is_old_mirror(root: Path) -> bool:
    """Whether `.referers` is the text file of w3mir 1.0.10."""
    header = b"" if _stated_format(root) else _header(root)
    return bool(header) and b"\0" not in header


def has_record(root: Path) -> bool:
    """Whether there is a record that can be opened without adopting it first."""
    return is_mirror(root) and not is_old_mirror(root)


def _refuse_newer(root: Path, version: int) -> None:
    if version > FORMAT:
        raise MirrorError(
            f"{root / RECORD} has format {version}, and this w3mir knows only {FORMAT}: "
            "it was made by a newer release. Upgrade w3mirpy; the mirror was not touched"
        )


def check_format(root: Path) -> None:
    """Reads the header alone, so that a refused mirror gets no lock file or journal."""
    if version := _stated_format(root):
        _refuse_newer(root, version)
        return
    header = _header(root)
    if header.startswith(_MAGIC):
        _refuse_newer(root, int.from_bytes(header[60:64]))
    elif header and not is_old_mirror(root):
        raise damaged_record(root, "it does not start as a database does")


class Database:
    """One connection, which is always inside a transaction. `commit` ends and renews that of a writable one."""

    def __init__(self, root: Path, *, writable: bool) -> None:
        self.writable, self._root = writable, root
        self._open()
        try:
            self._begin()
        except BaseException:
            self._connection.close()
            raise

    def _open(self) -> None:
        if self.writable:
            # A writer that waits for one reader keeps out all others, so it tries often and briefly.
            self._use(connect(self._root / RECORD, "mode=rwc", 1))
        else:
            self._use(connect(self._root / RECORD, "mode=ro", _PATIENCE_SECONDS))

    def _use(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.run, self.run_many = connection.execute, connection.executemany

    def _begin(self) -> None:
        root = self._root
        if not self.writable:
            self.run("BEGIN")
        version = self.value("PRAGMA user_version")
        _refuse_newer(root, version)
        if version and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise MirrorError(f"{root / RECORD} is a database of some other program")
        if not (version or self.writable):
            raise BlankRecordError(f"nothing has been mirrored in {root} yet")
        if self.writable:
            self._begin_writing(is_new=not version)
        self.run("PRAGMA cache_size = -24000")

    def _begin_writing(self, *, is_new: bool) -> None:
        # Only macOS heeds this. Without it, a sync there stops at the drive's cache.
        self.run("PRAGMA fullfsync = ON")
        # A new file has nothing to protect, and every sync spared is felt in a short run.
        self.run(f"PRAGMA synchronous = {'OFF' if is_new else 'NORMAL'}")
        if not journal.switch(self._connection, journal.WORKING):
            self._leave_readers_behind()
            self._open()
            self.run(f"PRAGMA journal_mode = {journal.WORKING}")
        self.run(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000:.0f}")
        if is_new:
            self._connection.executescript(f"BEGIN; {SCHEMA} COMMIT;")
            # This puts the format in the file's own header, where `check_format` looks.
            self.run("PRAGMA wal_checkpoint").fetchall()
        self.run("PRAGMA synchronous = NORMAL")
        self.run("PRAGMA wal_autocheckpoint = 8000")
        self.run("BEGIN")

    def _leave_readers_behind(self) -> None:
        journal.replace_with_copy(self._connection, self._root / RECORD, self._root / STATE / "record.part")

    def detach(self) -> None:
        """Goes on with a private copy of the record, which no run has to wait for, however long it is read."""
        copy = sqlite3.connect("", isolation_level=None, check_same_thread=False, cached_statements=256)
        copy.execute("PRAGMA cache_size = -24000")
        try:
            self._connection.backup(copy)
        finally:
            self._connection.close()
            self._use(copy)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    def parsed(self, sql: str, *parameters: object) -> Any:
        """As `value`, for a query that gives JSON, such as a whole row.

        `sqlite3` hands the interpreter to another thread at each column of each row. While workers are waiting for
        it, that costs far more than going through JSON.
        """
        row = self.run(sql, parameters).fetchone()
        return _parse_json(row[0])[0] if row else None

    def scroll(self, table: str, columns: str, where: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        """Rows in the order of their first column, a batch at a time, so that the caller may write meanwhile."""
        first = columns.partition(",")[0]
        sql = f"SELECT {columns} FROM {table} WHERE ({where}) {{}} ORDER BY {first} LIMIT 500"
        rows = self.run(sql.format(""), parameters).fetchall()
        while rows:
            yield from rows
            rows = self.run(sql.format(f"AND {first} > ?"), (*parameters, rows[-1][0])).fetchall()

    def get(self, key: str) -> Any:
        """The JSON value of a key of the table `meta`, or None."""
        text = self.value("SELECT value FROM meta WHERE key = ?", key)
        return None if text is None else json.loads(text)

    def set(self, key: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def commit(self) -> None:
        self.run("COMMIT")
        self.run("BEGIN")

    def roll_back(self) -> None:
        """Drops what was not committed."""
        with contextlib.suppress(sqlite3.Error):
            self._connection.rollback()

    def close(self) -> None:
        """Drops what was not committed, and leaves one file that read-only media can serve."""
        if self.writable:
            self.roll_back()
            # If this fails, the record is still whole with its log, and the next run tries again.
            with contextlib.suppress(sqlite3.Error, OSError, UnicodeDecodeError):
                self.run("PRAGMA busy_timeout = 100")
                if not journal.switch(self._connection, journal.AT_REST):
                    self._leave_readers_behind()
        self._connection.close()
