"""Who links to what did not make it into the mirror."""

from collections import defaultdict
from collections.abc import Iterator

from w3mirpy.store.record import DEAD, EXCLUDED, FAILED
from w3mirpy.store.store import Store


def referers_of_failures(store: Store, walk: int) -> dict[int, list[str]]:
    """For each URL that failed or is dead, the documents that link to it, or to a redirect that leads to it."""
    rows = store.db.run(
        "WITH RECURSIVE leading (failed, id) AS ("
        "  SELECT id, id FROM urls WHERE walk = ?1 AND outcome IN (?2, ?3)"
        "  UNION SELECT failed, urls.id FROM leading JOIN urls ON target = leading.id WHERE target)"
        " SELECT DISTINCT failed, url FROM links CROSS JOIN leading ON leading.id = dst JOIN urls ON urls.id = src"
        " WHERE walk = ?1 ORDER BY url",
        (walk, FAILED, DEAD),
    )
    referers = defaultdict(list)
    for failed, url in rows:
        referers[failed].append(url)
    return referers


def links_to_excluded(store: Store, walk: int, reason: str) -> Iterator[tuple[str, int]]:
    """Each URL that was left out for `reason`, and how many documents link to it."""
    return store.db.run(
        "SELECT url, count(*) FROM links JOIN urls ON id = dst WHERE walk = ? AND outcome = ? AND reason = ?"
        " GROUP BY dst",
        (walk, EXCLUDED, reason),
    )
