"""The record's links, read backwards: who refers to what."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from w3mirpy.scope import roles
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.database import Database
from w3mirpy.store.format1.tables import OUTCOME_WORDS, SITEMAP_KEY_PREFIX, reason_word
from w3mirpy.store.model import Outcome

_EXCLUDED = OUTCOME_WORDS[Outcome.EXCLUDED]
_IN_MIRROR = (
    f"key NOT LIKE '{SITEMAP_KEY_PREFIX}%' AND (hash != '' OR target"
    f" OR (outcome NOT IN ('', '{_EXCLUDED}') AND roles & ~{roles.HINT} != {roles.GUESS}))"
)
# Whoever links to a redirect refers to its target too.
_REFERERS = """
WITH RECURSIVE aliases (id, alias) AS (
    SELECT id, id FROM urls WHERE {} UNION SELECT aliases.id, urls.id FROM urls JOIN aliases ON urls.target = alias
)
SELECT DISTINCT subject.url, subject.roles, source.url
FROM aliases JOIN urls AS subject ON subject.id = aliases.id
LEFT JOIN links ON dst = alias AND src > 0 LEFT JOIN urls AS source ON source.id = src
ORDER BY 1, 3
"""


class Referers(NamedTuple):
    url: str
    is_start: bool
    sources: list[str]
    """The URLs of the documents that link to it."""


class Graph:
    def __init__(self, db: Database) -> None:
        self._db = db

    def referers(self, key: str = "") -> Iterator[Referers]:
        """For each URL of the mirror, or only for the one with this key."""
        rows = self._db.run(_REFERERS.format("key = ?"), (key,)) if key else self._db.run(_REFERERS.format(_IN_MIRROR))
        for (url, role), group in groupby(rows, lambda row: row[:2]):
            yield Referers(url, bool(role & roles.START), [source for _, _, source in group if source])

    def referers_of_failures(self, traversal: int) -> dict[int, list[str]]:
        """For each resource that failed or is dead, the documents that link to it, directly or through redirects."""
        rows = self._db.run(
            "WITH RECURSIVE leading (failed, id) AS ("
            "  SELECT id, id FROM urls WHERE walk = ?1 AND outcome IN (?2, ?3)"
            "  UNION SELECT failed, urls.id FROM leading JOIN urls ON target = leading.id WHERE target)"
            " SELECT DISTINCT failed, url FROM links CROSS JOIN leading ON leading.id = dst JOIN urls ON urls.id = src"
            " WHERE walk = ?1 ORDER BY url",
            (traversal, OUTCOME_WORDS[Outcome.FAILED], OUTCOME_WORDS[Outcome.DEAD]),
        )
        referers = defaultdict(list)
        for failed, url in rows:
            referers[failed].append(url)
        return referers

    def link_counts_of_excluded(self, traversal: int, reason: Reason, role: int = ~0) -> Iterator[tuple[str, int]]:
        """Each URL that was left out for `reason`, and how many documents link to it in one of these roles."""
        return self._db.run(
            "SELECT url, count(*) FROM links JOIN urls ON id = dst WHERE walk = ? AND outcome = ? AND reason = ?"
            " AND role & ? GROUP BY dst",
            (traversal, _EXCLUDED, reason_word(reason), role),
        )

    def guessed_ids(self) -> set[int]:
        """What scripts seem to name, by the links, which `w3mfix` keeps up to date, unlike `Discovery.roles`."""
        rows = self._db.run("SELECT DISTINCT dst FROM links WHERE role & ?", (roles.GUESS,))
        return {resource_id for (resource_id,) in rows}

    def followable_from(self, source_types: tuple[str, ...]) -> Iterator[int]:
        """The id of each resource that a reader can go to by a link in a copy of one of these types."""
        self._db.run("CREATE TEMP TABLE IF NOT EXISTS targets (id INTEGER PRIMARY KEY)")
        self._db.run("DELETE FROM targets")
        self._db.run(
            "INSERT OR IGNORE INTO targets SELECT dst FROM urls JOIN links ON src = urls.id"
            f" WHERE hash != '' AND role & ? AND type IN ({', '.join('?' for _ in source_types)})",
            (roles.PAGE | roles.NOFOLLOW, *source_types),
        )
        return (resource_id for (resource_id,) in self._db.scroll("targets", "id", "1"))
