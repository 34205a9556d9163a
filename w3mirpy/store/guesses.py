"""What the record knows of the files that scripts are made of, or name."""

from collections.abc import Iterator

from w3mirpy.scope import roles
from w3mirpy.store.database import Database


def guessed_ids(db: Database) -> set[int]:
    """From the recorded links, which `w3mfix` keeps up to date, unlike a document's `roles`."""
    return {doc_id for (doc_id,) in db.run("SELECT DISTINCT dst FROM links WHERE role & ?", (roles.GUESS,))}


def missing_scripts(db: Database) -> Iterator[str]:
    """The addresses of scripts that a page asks for and that have no copy."""
    sql = "SELECT url FROM urls WHERE hash = '' AND NOT target AND roles & ? AND url LIKE '%.js'"
    return (url for (url,) in db.run(sql, (roles.REQUISITE,)))
