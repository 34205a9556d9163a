"""Each resource's links: as edges to other resources, and as the scan that says where they stand in its bytes."""

import json
from collections.abc import Collection

from w3mirpy.links.extraction import Edge
from w3mirpy.links.model import Scan
from w3mirpy.store.database import Database
from w3mirpy.store.format1.scans import robots_in, unpack_scan
from w3mirpy.store.format1.tables import held_source
from w3mirpy.store.resources import Resources

Targets = list[tuple[int, int]]
"""The id of each resource that a document links to, with the roles in which it does."""


class Links:
    """With `held`, a method is about the links of a resource's held response, not those of its copy."""

    def __init__(self, db: Database, resources: Resources) -> None:
        self._db, self._resources = db, resources

    def targets(self, resource_id: int, *, held: bool = False) -> Targets:
        source = held_source(resource_id) if held else resource_id
        sql = "SELECT json_array(json_group_array(dst), json_group_array(role)) FROM links WHERE src = ?"
        ids, roles = self._db.parsed(sql, source)
        return list(zip(ids, roles, strict=True))

    def packed_scan(self, resource_id: int, *, held: bool = False) -> bytes:
        """The scan as it is stored, whichever version of the scanner made it. Empty if there is none."""
        source = held_source(resource_id) if held else resource_id
        return self._db.value("SELECT scan FROM scans WHERE id = ?", source) or b""

    def scan(self, resource_id: int) -> Scan | None:
        packed = self.packed_scan(resource_id)
        return unpack_scan(packed) if packed else None

    def robots_words(self, resource_id: int) -> list[str]:
        packed = self.packed_scan(resource_id)
        return robots_in(packed) if packed else []

    def targets_for(self, edges: Collection[Edge]) -> Targets:
        """Adds a resource for each URL that the record does not know yet."""
        ids = self._resources.ids_of({key: url for key, url, _ in edges})
        return [(ids[key], role) for key, _, role in edges]

    def replace(self, resource_id: int, targets: Targets, packed_scan: bytes = b"", *, held: bool = False) -> None:
        source = held_source(resource_id) if held else resource_id
        self._db.run("DELETE FROM links WHERE src = ?", (source,))
        if targets:
            # One statement, as each would hand the interpreter to another thread.
            self._db.run(
                "INSERT INTO links SELECT ?, key, value FROM json_each(?)", (source, json.dumps(dict(targets)))
            )
        if packed_scan:
            self._db.run("INSERT OR REPLACE INTO scans VALUES (?, ?)", (source, packed_scan))
        else:
            self._db.run("DELETE FROM scans WHERE id = ?", (source,))

    def promote_held(self, resource_id: int) -> None:
        """Makes the links and scan of the held response the resource's own."""
        for table, column in (("links", "src"), ("scans", "id")):
            self._db.run(f"DELETE FROM {table} WHERE {column} = ?", (resource_id,))
            self._db.run(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (resource_id, held_source(resource_id)))
