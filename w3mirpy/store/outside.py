"""Which addresses the mirror's pages link to."""

from collections.abc import Iterator

from w3mirpy.scope import roles
from w3mirpy.store.database import Database


def link_targets(db: Database, source_types: tuple[str, ...]) -> Iterator[int]:
    """The id of each URL that a copy of one of these types has a link to, which a reader may follow."""
    db.run("CREATE TEMP TABLE IF NOT EXISTS targets (id INTEGER PRIMARY KEY)")
    db.run("DELETE FROM targets")
    db.run(
        "INSERT OR IGNORE INTO targets SELECT dst FROM urls JOIN links ON src = urls.id"
        f" WHERE hash != '' AND role & ? AND type IN ({', '.join('?' * len(source_types))})",
        (roles.PAGE | roles.NOFOLLOW, *source_types),
    )
    return (doc_id for (doc_id,) in db.scroll("targets", "id", "1"))
