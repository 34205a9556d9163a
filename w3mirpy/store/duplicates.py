"""Finds things that differed before and are the same now, in memory that does not grow with the mirror."""

import itertools
from collections.abc import Iterator

from w3mirpy.store.database import Database

_serial = itertools.count()


class DuplicateCounter:
    """Collects pairs of what something is now and what it was, in a temporary table."""

    def __init__(self, db: Database) -> None:
        self._db, self._table = db, f"duplicates{next(_serial)}"
        db.run(f"CREATE TEMP TABLE {self._table} (now, was)")

    def add(self, now: str, was: str) -> None:
        self._db.run(f"INSERT INTO {self._table} VALUES (?, ?)", (now, was))

    def duplicates(self) -> Iterator[tuple[str, str]]:
        """The pairs that have the same `now` as a pair with another `was`."""
        shared = f"SELECT now FROM {self._table} GROUP BY now HAVING count(DISTINCT was) > 1"
        return self._db.run(f"SELECT now, was FROM {self._table} WHERE now IN ({shared})")

    def count(self) -> int:
        return sum(1 for _ in self.duplicates())
