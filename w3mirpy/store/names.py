"""The table of local names: which resource, or folder, holds each.

A name is filed under its folded form, which is equal for the names that count as one.
"""

from typing import NamedTuple

from w3mirpy.store.cleaning import fold
from w3mirpy.store.database import Database
from w3mirpy.store.format1.tables import FOLDER


class Holder(NamedTuple):
    path: str
    """As it is spelled on disk."""
    resource_id: int | None
    """None for a folder."""


class Names:
    def __init__(self, db: Database) -> None:
        self._db = db

    def holder(self, folded: str) -> Holder | None:
        row = self._db.run("SELECT path, doc FROM names WHERE fold = ?", (folded,)).fetchone()
        if not row:
            return None
        return Holder(row[0], None if row[1] == FOLDER else row[1])

    def is_held_by_a_copy(self, path: str) -> bool:
        sql = "SELECT 1 FROM names JOIN urls ON id = doc WHERE fold IN (?, ?) AND path = ?1 AND hash != ''"
        return bool(self._db.value(sql, path, fold(path)))

    def enter(self, folded: str, holder: Holder) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO names VALUES (?, ?, ?)", (folded, holder.path, holder.resource_id or FOLDER)
        )

    def remove(self, folded: str, resource_id: int) -> None:
        """Frees a resource's name, and the names of the folders that this empties."""
        self._db.run("DELETE FROM names WHERE doc = ? AND fold = ?", (resource_id, folded))
        folder = folded.rpartition("/")[0]
        # "0" is the character after "/".
        while folder and not self._db.value(
            "SELECT 1 FROM names WHERE fold > ? AND fold < ?", folder + "/", folder + "0"
        ):
            self._db.run("DELETE FROM names WHERE fold = ?", (folder,))
            folder = folder.rpartition("/")[0]

    def clear(self) -> None:
        self._db.run("DELETE FROM names")
