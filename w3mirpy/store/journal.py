"""Moves the record between its two modes: a write-ahead log during a run, and one plain file at rest.

SQLite changes the mode only while nobody else reads. Brief readers are waited for. One that stays is left with the
file that it has open, and a copy takes that file's name.
"""

import contextlib
import os
import sqlite3
import stat
import time
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.store.objects import discard

WORKING, AT_REST = "WAL", "DELETE"
_PATIENCE_SECONDS = 2.0


def is_busy(error: sqlite3.Error) -> bool:
    """Says whether the error means only that another connection is in the way."""
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def switch(connection: sqlite3.Connection, mode: str) -> bool:
    """Changes the mode. Returns False if a reader does not leave in time."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            connection.execute(f"PRAGMA journal_mode = {mode}").fetchall()
            return True
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
        time.sleep(0.002)
    return False


def replace_with_copy(connection: sqlite3.Connection, record: Path, temporary: Path) -> None:
    """Closes `connection`, and leaves a record at rest that nobody has open. The caller holds the mirror's lock."""
    record = record.resolve()
    # This fails if the other program is writing, whose work a copy would lose.
    connection.executescript("BEGIN IMMEDIATE; ROLLBACK;")
    discard(str(temporary))
    try:
        with contextlib.closing(sqlite3.connect(temporary)) as copy:
            connection.backup(copy)
            copy.execute(f"PRAGMA journal_mode = {AT_REST}").fetchall()
        connection.close()
        os.chmod(temporary, stat.S_IMODE(os.stat(record).st_mode))
        platform.replace(temporary, record)
    finally:
        discard(str(temporary))
    # The copy has the same pages as the file and its log together, so a log that a kill leaves here still fits it.
    for suffix in ("-wal", "-shm"):
        discard(f"{record}{suffix}")
