"""`.w3mir/search`: the full-text index of `w3mir web`. It follows from the mirror's files, and may be deleted."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import MirrorError
from w3mirpy.store.database import STATE

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, hash TEXT NOT NULL, url TEXT, title TEXT, passages TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, text, tokenize = "ascii tokenchars '_'");
"""
_TITLE_WEIGHT = 8


class IndexedDocument(NamedTuple):
    name: str
    """Its file in the mirror."""
    hash: str
    url: str
    title: str
    passages: list[str]


class SearchIndex:
    """Terms are stored and looked up as they are given: the caller decides what a word is."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.commit = connection.commit

    def hashes(self) -> dict[str, str]:
        """Returns, by name, the hash that each document had when it was read."""
        return dict(self._connection.execute("SELECT name, hash FROM documents"))

    def remove(self, name: str) -> None:
        self._connection.execute("DELETE FROM words WHERE rowid = (SELECT id FROM documents WHERE name = ?)", (name,))
        self._connection.execute("DELETE FROM documents WHERE name = ?", (name,))

    def put(self, document: IndexedDocument, title_terms: Iterable[str], terms: Iterable[str]) -> None:
        self.remove(document.name)
        title = document.title.encode(errors="replace").decode()
        row = document.name, document.hash, document.url, title, json.dumps(document.passages)
        document_id = self._connection.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        words = document_id, " ".join(title_terms), " ".join(terms)
        self._connection.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", words)

    def find(self, terms: Sequence[str], most: int) -> tuple[int, list[IndexedDocument]]:
        """Returns how many documents have, for each term, a word that starts with it; and the best of them."""
        query = " ".join('"{}"*'.format(term.replace('"', '""')) for term in terms)
        (total,) = self._connection.execute("SELECT count(*) FROM words WHERE words MATCH ?", (query,)).fetchone()
        rows = self._connection.execute(
            "SELECT name, hash, url, title, passages FROM documents JOIN"
            " (SELECT rowid, bm25(words, ?, 1) AS score FROM words WHERE words MATCH ? ORDER BY score LIMIT ?) AS best"
            " ON id = best.rowid ORDER BY score",
            (_TITLE_WEIGHT, query, most),
        )
        return total, [
            IndexedDocument(name, hash, url, title, json.loads(text)) for name, hash, url, title, text in rows
        ]


@contextlib.contextmanager
def open_index(root: Path) -> Iterator[SearchIndex]:
    """Opens the index, making an empty one if need be. Raises MirrorError if it cannot be used."""
    path = root / STATE / "search"
    try:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(_SCHEMA)
            yield SearchIndex(connection)
    except sqlite3.Error as error:
        raise MirrorError(f"{path}: {error}. If it is damaged, delete it; it will be made again") from None
