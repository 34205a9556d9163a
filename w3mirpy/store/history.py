"""The SQL behind snapshots: what the record knows of them, and scratch tables that keep memory flat."""

import sqlite3
from collections.abc import Iterable, Iterator

from w3mirpy.store.database import Database

_KEY = "snapshot "


class Ledger:
    """The hashes of each kept snapshot's files, and the objects that garbage collection must spare for them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def numbers(self) -> list[int]:
        rows = self._db.run("SELECT key FROM meta WHERE key GLOB ?", (_KEY + "[0-9]*",))
        return sorted(int(key.removeprefix(_KEY)) for (key,) in rows)

    def hashes(self, number: int) -> dict[str, str]:
        return dict(self._db.get(f"{_KEY}{number}", {}))

    def note(self, number: int, hashes: dict[str, str]) -> None:
        """A hash that is already noted stays."""
        self._db.set(f"{_KEY}{number}", hashes | self.hashes(number))

    def forget(self, number: int) -> None:
        self._db.run("DELETE FROM meta WHERE key = ?", (f"{_KEY}{number}",))

    def pin(self, hashes: Iterable[str]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO pins VALUES (?)", ((hash,) for hash in hashes))

    def unpin_all(self) -> None:
        self._db.run("DELETE FROM pins")


class Shelf:
    """Lines of text by key, in memory while they are few and in a nameless file beyond that."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE lines (key TEXT PRIMARY KEY, line TEXT NOT NULL) WITHOUT ROWID")

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM lines").fetchone()[0])

    def __del__(self) -> None:
        self._db.close()

    def get(self, key: str) -> str:
        row = self._db.execute("SELECT line FROM lines WHERE key = ?", (key,)).fetchone()
        return row[0] if row else ""

    def put(self, key: str, line: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO lines VALUES (?, ?)", (key, line))

    def drop(self, key: str) -> None:
        self._db.execute("DELETE FROM lines WHERE key = ?", (key,))

    def items(self) -> Iterator[tuple[str, str]]:
        """In the order of their keys."""
        yield from self._db.execute("SELECT key, line FROM lines ORDER BY key")
