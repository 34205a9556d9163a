"""The queue of a pass, kept in the record so that memory stays flat and a killed run can carry on."""

from w3mirpy.store.database import Database

STARTS, SITEMAPS, REST = range(3)
"""Ranks. Each is finished before the next begins, as it may change what the next must do."""
_RANK = 1 << 48


class Frontier:
    """An entry stays until its visit is recorded."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._taken: dict[int, int] = {}
        self._serial: int = db.value(f"SELECT max(seq % {_RANK}) FROM queue") or 0
        self.size: int = db.value("SELECT count(*) FROM queue")

    def clear(self) -> None:
        self._db.run("DELETE FROM queue")
        self._taken, self.size = {}, 0

    def add(self, doc_id: int, rank: int) -> None:
        self._serial += 1
        self.size += 1
        self._db.run("INSERT INTO queue VALUES (?, ?)", (rank * _RANK + self._serial, doc_id))

    def take(self, rank: int, most: int) -> list[tuple[int, int]]:
        """The next entries of this rank, as their number and the document's id."""
        bounds = self._taken.get(rank, rank * _RANK), (rank + 1) * _RANK, most
        rows = self._db.run(
            "SELECT seq, id FROM queue WHERE seq > ? AND seq < ? ORDER BY seq LIMIT ?", bounds
        ).fetchall()
        if rows:
            self._taken[rank] = rows[-1][0]
        return rows

    def done(self, number: int) -> None:
        self.size -= 1
        self._db.run("DELETE FROM queue WHERE seq = ?", (number,))

    def has(self, rank: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM queue WHERE seq > ? AND seq < ?", rank * _RANK, (rank + 1) * _RANK))
