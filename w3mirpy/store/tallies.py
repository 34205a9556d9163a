"""Counting that must not grow in memory with the mirror."""

import itertools
from collections.abc import Iterator

from w3mirpy.store.database import Database

_serial = itertools.count()


class Likenesses:
    """Pairs of what something is now and what it was, in a temporary table."""

    def __init__(self, db: Database) -> None:
        self._db, self._table = db, f"likenesses{next(_serial)}"
        db.run(f"CREATE TEMP TABLE {self._table} (now, was)")

    def add(self, now: str, was: str) -> None:
        self._db.run(f"INSERT INTO {self._table} VALUES (?, ?)", (now, was))

    def shared(self) -> Iterator[tuple[str, str]]:
        """The pairs whose `now` others share that were something else."""
        alike = f"SELECT now FROM {self._table} GROUP BY now HAVING count(DISTINCT was) > 1"
        return self._db.run(f"SELECT now, was FROM {self._table} WHERE now IN ({alike})")

    def alike(self) -> int:
        return sum(1 for _ in self.shared())
