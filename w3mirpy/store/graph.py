"""The record's links, read backwards: who refers to each URL."""

from collections.abc import Iterator
from itertools import groupby

from w3mirpy.scope import roles
from w3mirpy.store.record import EXCLUDED, SITEMAP_KEY
from w3mirpy.store.store import Store

_IN_MIRROR = (
    f"key NOT LIKE '{SITEMAP_KEY}%' AND (hash != '' OR target"
    f" OR (outcome NOT IN ('', '{EXCLUDED}') AND roles & ~{roles.HINT} != {roles.GUESS}))"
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


def referers(store: Store, key: str = "") -> Iterator[tuple[str, bool, list[str]]]:
    """Each URL of the mirror, or the one with this key: whether it is a start URL, and who links to it."""
    rows = store.db.run(_REFERERS.format("key = ?" if key else _IN_MIRROR), (key,) if key else ())
    for (url, role), group in groupby(rows, lambda row: row[:2]):
        yield url, bool(role & roles.START), [source for _, _, source in group if source]
