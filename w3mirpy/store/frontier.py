"""The queue of a pass, kept in the record so that memory stays flat and a killed run can carry on."""

import json
from enum import IntEnum
from typing import NamedTuple

from w3mirpy.store.database import Database
from w3mirpy.store.format1.tables import QUEUE_RANK_SIZE


class Rank(IntEnum):
    """The first three are finished in order, as each may change what the next must do. The numbers are stored."""

    STARTS = 0
    SITEMAPS = 1
    REST = 2
    RENDERINGS = 3
    """They take turns with the rest, which they add to."""
    AWAITED = 4
    """What a page in the browser waits for. It also stands among the rest."""


class QueueEntry(NamedTuple):
    number: int
    resource_id: int


def _bounds(rank: Rank) -> tuple[int, int]:
    return rank * QUEUE_RANK_SIZE, (rank + 1) * QUEUE_RANK_SIZE


class Frontier:
    """An entry stays until its visit is recorded."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._last_taken: dict[Rank, int] = {}
        self._serial: int = db.value(f"SELECT max(seq % {QUEUE_RANK_SIZE}) FROM queue") or 0
        self.size: int = db.value("SELECT count(*) FROM queue")

    def clear(self) -> None:
        self._db.run("DELETE FROM queue")
        self._last_taken, self.size = {}, 0

    def add(self, resource_id: int, rank: Rank) -> None:
        self.add_all([resource_id], rank)

    def add_all(self, resource_ids: list[int], rank: Rank) -> None:
        first = rank * QUEUE_RANK_SIZE + self._serial + 1
        self._db.run("INSERT INTO queue SELECT ? + key, value FROM json_each(?)", (first, json.dumps(resource_ids)))
        self._serial += len(resource_ids)
        self.size += len(resource_ids)

    def take(self, rank: Rank, most: int) -> list[QueueEntry]:
        """The next entries of this rank that this run has not taken yet."""
        start, end = _bounds(rank)
        sql = "SELECT seq, id FROM queue WHERE seq > ? AND seq < ? ORDER BY seq LIMIT ?"
        entries = list(map(QueueEntry._make, self._db.run(sql, (self._last_taken.get(rank, start), end, most))))
        if entries:
            self._last_taken[rank] = entries[-1].number
        return entries

    def done(self, number: int) -> None:
        self.size -= 1
        self._db.run("DELETE FROM queue WHERE seq = ?", (number,))

    def has(self, rank: Rank) -> bool:
        return bool(self._db.value("SELECT 1 FROM queue WHERE seq > ? AND seq < ?", *_bounds(rank)))
