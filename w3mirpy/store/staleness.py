"""Works out, for the whole record at once, which files must be made again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from w3mirpy.scope.roles import GUESS
from w3mirpy.store.database import Database
from w3mirpy.store.format1.tables import FILE_STATE_NUMBERS
from w3mirpy.store.model import FileState

_CLEAN, _STALE = FILE_STATE_NUMBERS[FileState.CLEAN], FILE_STATE_NUMBERS[FileState.STALE]
# The bare `dirty` lets SQLite use the partial index.
_IS_PRERENDERED = f"dirty AND dirty = {FILE_STATE_NUMBERS[FileState.PRERENDERED]}"


class Target(NamedTuple):
    id: int
    key: str
    may_lead_to_copy: bool


class Staleness:
    def __init__(self, db: Database) -> None:
        self._db = db

    def mark_all(self) -> None:
        self._db.run(f"UPDATE urls SET dirty = {_STALE} WHERE hash != '' AND NOT dirty")

    def spread_to_referers(self) -> bool:
        """Marks each file that links to a resource whose inbound links are stale. Says whether there was any such."""
        run = self._db.run
        if not self._db.value("SELECT 1 FROM urls WHERE moved"):
            return False
        # A link to a redirect leads to its target, so the mark goes back along each chain, a step at a time.
        one_step = (
            "UPDATE urls SET moved = 1 WHERE target AND NOT moved AND target IN (SELECT id FROM urls WHERE moved)"
        )
        while run(one_step).rowcount:
            pass
        run(
            f"UPDATE urls SET dirty = {_STALE} WHERE hash != '' AND NOT dirty AND EXISTS"
            " (SELECT 1 FROM links JOIN urls AS other ON other.id = dst WHERE src = urls.id AND other.moved)"
        )
        run("UPDATE urls SET moved = 0 WHERE moved")
        return True

    def _targets_of_prerendered(self) -> Iterator[Target]:
        """What the pre-rendered pages link to, other than by a guess."""
        pages = f"SELECT id FROM urls WHERE {_IS_PRERENDERED}"
        targets = f"SELECT dst FROM links WHERE src IN ({pages}) AND role != {GUESS}"
        rows = self._db.run(f"SELECT id, key, hash != '' OR target FROM urls WHERE id IN ({targets})")
        return map(Target._make, rows)

    def accept_prerendered(self, is_mispredicted: Callable[[Target], bool]) -> None:
        """The pre-rendered pages become clean, except those that link to a mispredicted target."""
        run = self._db.run
        run("CREATE TEMP TABLE wrong (id INTEGER PRIMARY KEY)")
        for target in filter(is_mispredicted, self._targets_of_prerendered()):
            run("INSERT INTO wrong VALUES (?)", (target.id,))
        wrong_links = f"SELECT 1 FROM links CROSS JOIN wrong ON wrong.id = dst WHERE src = urls.id AND role != {GUESS}"
        run(f"UPDATE urls SET dirty = {_CLEAN} WHERE {_IS_PRERENDERED} AND NOT EXISTS ({wrong_links})")
        run("DROP TABLE wrong")
        self.reject_prerendered()

    def reject_prerendered_linking_to(self, resource_id: int) -> None:
        links_there = "SELECT 1 FROM links WHERE src = urls.id AND dst = ?"
        self._db.run(
            f"UPDATE urls SET dirty = {_STALE} WHERE {_IS_PRERENDERED} AND EXISTS ({links_there})", (resource_id,)
        )

    def reject_prerendered(self) -> None:
        self._db.run(f"UPDATE urls SET dirty = {_STALE} WHERE {_IS_PRERENDERED}")
