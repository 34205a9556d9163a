"""The lock that keeps a second run out. SQLite's own works on every system, and ends with the process."""

import contextlib
import os
import sqlite3
from pathlib import Path

from w3mirpy.base.errors import MirrorError
from w3mirpy.store.database import STATE, connect
from w3mirpy.store.journal import is_busy

_NAME = "lock"
_PATIENCE_SECONDS = 0.5
"""`is_locked` holds the lock for an instant, which must not turn a run away."""


def lock(root: Path) -> sqlite3.Connection:
    """Locks the mirror until the result is closed. Raises MirrorError if it is locked already."""
    path = root / STATE / _NAME
    if path.is_file() and path.stat().st_size:
        # Nothing is ever written to it, so this is damage.
        os.truncate(path, 0)
    connection = connect(path, "mode=rwc", _PATIENCE_SECONDS)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        connection.close()
        if is_busy(error):
            raise MirrorError(f"the mirror in {root} is locked: another w3mir or w3mfix is working there") from None
        raise
    return connection


def is_locked(root: Path) -> bool:
    """Says whether a run is working in the mirror now. It writes nothing."""
    return is_held(root / STATE / _NAME)


def is_held(path: Path) -> bool:
    """Says whether someone holds the lock at `path`. It writes nothing."""
    try:
        with contextlib.closing(connect(path, "mode=ro", 0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return is_busy(error)
    return False
