"""Which documents scripts name."""

from w3mirpy.scope import roles
from w3mirpy.store.database import Database


def guessed_ids(db: Database) -> set[int]:
    """From the recorded links, which `w3mfix` keeps up to date, unlike a document's `roles`."""
    return {doc_id for (doc_id,) in db.run("SELECT DISTINCT dst FROM links WHERE role & ?", (roles.GUESS,))}
