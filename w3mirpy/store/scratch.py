"""A mapping that may outgrow memory, and that nothing is left of afterwards."""

import pickle
import sqlite3
import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

Value = TypeVar("Value")

_BATCH = 500


def _stored(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


class ScratchMap(Generic[Value]):
    """Safe to share between threads."""

    def __init__(self) -> None:
        # Without a name, SQLite spills to a temporary file that only this connection can open.
        self._connection = sqlite3.connect("", check_same_thread=False)
        self._connection.execute("CREATE TABLE map (key BLOB UNIQUE, value BLOB)")
        self._lock = threading.Lock()

    def _rows(self, sql: str, *parameters: object) -> list[tuple[int, bytes]]:
        with self._lock:
            return self._connection.execute(sql, parameters).fetchall()

    def __setitem__(self, key: str, value: Value) -> None:
        sql = "INSERT INTO map VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self._rows(sql, _stored(key), pickle.dumps(value))

    def get(self, key: str) -> Value | None:
        rows = self._rows("SELECT rowid, value FROM map WHERE key = ?", _stored(key))
        return pickle.loads(rows[0][1]) if rows else None

    def values(self) -> Iterator[Value]:
        """In the order in which their keys were first set."""
        last = 0
        while rows := self._rows("SELECT rowid, value FROM map WHERE rowid > ? ORDER BY rowid LIMIT ?", last, _BATCH):
            last = rows[-1][0]
            yield from (pickle.loads(value) for _, value in rows)

    def close(self) -> None:
        self._connection.close()
