"""The SQL behind snapshots: what the record knows of them, and scratch tables that keep memory flat."""

import sqlite3
from collections.abc import Iterable, Iterator

from w3mirpy.store.database import Database
from w3mirpy.store.format1.meta import SNAPSHOT_KEY_PREFIX


class Ledger:
    """The hashes of each kept snapshot's files, and the objects that garbage collection must spare for them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def numbers(self) -> list[int]:
        rows = self._db.run("SELECT key FROM meta WHERE key GLOB ?", (SNAPSHOT_KEY_PREFIX + "[0-9]*",))
        return sorted(int(key.removeprefix(SNAPSHOT_KEY_PREFIX)) for (key,) in rows)

    def hashes(self, number: int) -> dict[str, str]:
        return dict(self._db.get(f"{SNAPSHOT_KEY_PREFIX}{number}") or {})

    def note(self, number: int, hashes: dict[str, str]) -> None:
        """A hash that is already noted stays."""
        self._db.set(f"{SNAPSHOT_KEY_PREFIX}{number}", hashes | self.hashes(number))

    def forget(self, number: int) -> None:
        self._db.run("DELETE FROM meta WHERE key = ?", (f"{SNAPSHOT_KEY_PREFIX}{number}",))

    def pin(self, hashes: Iterable[str]) -> None:
        self._db.run_many("INSERT OR IGNORE INTO pins VALUES (?)", ((hash,) for hash in hashes))

    def is_pinned(self, hash: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM pins WHERE hash = ?", hash))

    def unpin_all(self) -> None:
        self._db.run("DELETE FROM pins")


class ScratchLines:
    """Lines of text by key, in memory while they are few and in a nameless file beyond that."""

    def __init__(self) -> None:
        # The collector may close it from any thread.
        self._db = sqlite3.connect("", check_same_thread=False)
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
