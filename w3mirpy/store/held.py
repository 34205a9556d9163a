"""Answers that would replace or remove a copy. They wait here until the pass ends."""

from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.store.database import Database
from w3mirpy.store.record import Version

_COLUMNS = ", ".join(("id", "heir_of", *Version._fields))


class Change(NamedTuple):
    id: int
    heir_of: int
    """The document that had this one's path below the scope before the scope moved."""
    version: Version


class Held:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __len__(self) -> int:
        count: int = self._db.value("SELECT count(*) FROM held")
        return count

    def __iter__(self) -> Iterator[Change]:
        return (Change(row[0], row[1], Version._make(row[2:])) for row in self._db.scroll("held", _COLUMNS, "1"))

    def get(self, doc_id: int) -> Version | None:
        row = self._db.run(f"SELECT {_COLUMNS} FROM held WHERE id = ?", (doc_id,)).fetchone()
        return Version._make(row[2:]) if row else None

    def heir_of(self, doc_id: int) -> int:
        return self._db.value("SELECT id FROM held WHERE heir_of = ?", doc_id) or 0

    def predecessor_of(self, doc_id: int) -> int:
        return self._db.value("SELECT heir_of FROM held WHERE id = ?", doc_id) or 0

    def put(self, doc_id: int, version: Version, heir_of: int = 0) -> None:
        row = (doc_id, heir_of, *version)
        self._db.run(f"INSERT OR REPLACE INTO held ({_COLUMNS}) VALUES ({', '.join('?' * len(row))})", row)

    def drop(self, doc_id: int) -> None:
        self._db.run("DELETE FROM held WHERE id = ?", (doc_id,))

    def promote_links(self, doc_id: int) -> None:
        """Makes the held version's links and scan the document's own."""
        for table, column in (("links", "src"), ("scans", "id")):
            self._db.run(f"DELETE FROM {table} WHERE {column} = ?", (doc_id,))
            self._db.run(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (doc_id, -doc_id))

    def clear(self) -> None:
        for sql in ("held", "links WHERE src < 0", "scans WHERE id < 0"):
            self._db.run(f"DELETE FROM {sql}")
