"""Responses that would replace or remove a copy. They wait here until the pass ends.

A body that is then not applied goes into the reserve, so that a later pass need not download it again.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from w3mirpy.store.database import Database
from w3mirpy.store.format1.tables import RESPONSE_COLUMNS, reserve_id, response_from, response_values
from w3mirpy.store.model import Resource, Response

_COLUMNS = f"id, heir_of, {RESPONSE_COLUMNS}"


class Change(NamedTuple):
    resource_id: int
    predecessor: int | None
    """The resource that had this one's path below the scope before the scope moved."""
    response: Response


class Held:
    def __init__(self, db: Database) -> None:
        self._db = db

    @cached_property
    def _may_have_rows(self) -> bool:
        """False only if the table is empty, which spares `get` a query for each page of an update.

        It is read once, so a method that inserts a row must set it to True.
        """
        return bool(self._db.value("SELECT 1 FROM held"))

    def __len__(self) -> int:
        count: int = self._db.value("SELECT count(*) FROM held WHERE id > 0")
        return count

    def __iter__(self) -> Iterator[Change]:
        for row in self._db.scroll("held", _COLUMNS, "id > 0"):
            yield Change(row[0], row[1] or None, response_from(row[2:]))

    def get(self, resource_id: int) -> Response | None:
        if not self._may_have_rows:
            return None
        row = self._db.run(f"SELECT {RESPONSE_COLUMNS} FROM held WHERE id = ?", (resource_id,)).fetchone()
        return response_from(row) if row else None

    def newest_response(self, resource: Resource) -> Response:
        """The held response if there is one, else the one that the mirror shows."""
        return self.get(resource.id) or resource.response

    def successor_of(self, resource_id: int) -> int | None:
        successor: int | None = self._db.value("SELECT id FROM held WHERE heir_of = ?", resource_id)
        return successor

    def predecessor_of(self, resource_id: int) -> int | None:
        return self._db.value("SELECT heir_of FROM held WHERE id = ?", resource_id) or None

    def put(self, resource_id: int, response: Response, predecessor: int | None = None) -> None:
        self._may_have_rows = True
        row = (resource_id, predecessor or 0, *response_values(response))
        self._db.run(f"INSERT OR REPLACE INTO held ({_COLUMNS}) VALUES ({', '.join('?' for _ in row)})", row)

    def drop(self, resource_id: int) -> None:
        self._db.run("DELETE FROM held WHERE id = ?", (resource_id,))

    def move_to_reserve(self) -> None:
        """Drops the held responses and their links. Those with a body go into the reserve."""
        self._db.run("UPDATE OR REPLACE held SET id = -id, heir_of = 0 WHERE id > 0 AND hash != ''")
        self._db.run("DELETE FROM held WHERE id > 0")
        self._db.run("DELETE FROM links WHERE src < 0")
        self._db.run("DELETE FROM scans WHERE id < 0")

    def has_reserve(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM held WHERE id < 0"))

    def in_reserve(self, resource_id: int) -> Response | None:
        return self.get(reserve_id(resource_id))

    def clear_reserve(self) -> None:
        self._db.run("DELETE FROM held WHERE id < 0")
