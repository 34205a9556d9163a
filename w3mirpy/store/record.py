"""What the record says about each URL: what the server sent, what it links to, and how the last visit went."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from w3mirpy.scope.roles import GUESS, HINT, SITEMAP
from w3mirpy.store.database import Database

QUEUED, FETCHED, UNCHANGED, REDIRECTED = "queued", "fetched", "unchanged", "redirected"
DEAD, FAILED = "dead", "failed"
EXCLUDED = "excluded"
"""The config keeps it out."""
SKIPPED = "skipped"
"""The config lets it in, but something else, such as robots.txt, kept it out."""

WRONG_GUESS = "wrong guess"
TOO_LARGE = "too large"
LIVE_STREAM = "live stream"
ROBOTS = "robots.txt"
REDIRECT_LOOP = "redirect loop"

DRAFTED = 2
"""As `dirty`: its file was made on a guess, which has yet to be checked."""

SITEMAP_KEY = "sitemap:"
"""Starts the key of a URL read as a sitemap, which is not the same thing as a mirrored copy of it."""


class Version(NamedTuple):
    """One answer of the server."""

    status: int = 0
    hash: str = ""
    """SHA-256 of the body as served. Empty if no body is kept."""
    size: int = 0
    type: str = ""
    charset: str = ""
    etag: str = ""
    modified: str = ""
    filename: str = ""
    robots: str = ""
    """The words of X-Robots-Tag headers."""
    fetched: int = 0
    target: int = 0
    """Where it redirects to."""
    fragment: str = ""
    scanned: str = ""
    """How its links were read; see `Reader.kind`."""


class Doc(NamedTuple):
    """A row of the record. It has a copy in the mirror if it has a `hash`, even once it is gone or redirects."""

    id: int
    key: str
    url: str
    status: int
    hash: str
    size: int
    type: str
    charset: str
    etag: str
    modified: str
    filename: str
    robots: str
    fetched: int
    target: int
    fragment: str
    scanned: str
    twin: int
    """The document with the same bytes whose file this one shares, as `/` and `/index.html` do."""
    adopted: int
    """Its bytes are a file of w3mir 1.0.10, not what the server sent."""
    guest: int
    """A run with another config added it."""
    found: int
    """It is a page that the last applied pass found."""
    gone: int
    dirty: int
    """Its file must be made again."""
    moved: int
    """Links to it must be made again."""
    checked: int
    """The pass that last asked for it."""
    checked_at: int
    walk: int
    """The walk that last came to it. The fields from here to `via` describe that walk."""
    roles: int
    depth: int
    redirects: int
    nesting: int
    via: int
    name: str
    wanted: str
    """The name it would have if no other document had claimed it."""
    listed: str
    """Its `lastmod` in the sitemap now, and `listed_then` when it was last fetched."""
    listed_then: str
    outcome: str
    reason: str
    detail: str

    @property
    def is_guess(self) -> bool:
        """Whether nothing but a guess says that it exists."""
        return self.roles & ~(HINT | SITEMAP) == GUESS and not self.hash and self.status != 200


Edge = tuple[str, str, int]
"""A link's key, URL and roles."""

_COLUMNS = ", ".join(Doc._fields)
_MOST_CACHED = 40_000


@lru_cache(256)
def _assignment(columns: tuple[str, ...]) -> str:
    return f"UPDATE urls SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


class Record:
    """Links and scans of a held version are filed under the negated id."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: dict[str, int] = {}

    def get(self, doc_id: int) -> Doc:
        return Doc._make(self._db.run(f"SELECT {_COLUMNS} FROM urls WHERE id = ?", (doc_id,)).fetchone())

    def find(self, key: str) -> Doc | None:
        row = self._db.run(f"SELECT {_COLUMNS} FROM urls WHERE key = ?", (key,)).fetchone()
        return Doc._make(row) if row else None

    def id_of(self, key: str, url: str) -> int:
        """Adds a row if there is none."""
        if not (doc_id := self._ids.get(key)):
            if len(self._ids) > _MOST_CACHED:
                self._ids.clear()
            doc_id = self._ids[key] = self._db.value("SELECT id FROM urls WHERE key = ?", key) or (
                self._db.run("INSERT INTO urls (key, url) VALUES (?, ?)", (key, url)).lastrowid or 0
            )
        return doc_id

    def update(self, doc_id: int, **columns: object) -> None:
        self._db.run(_assignment(tuple(columns)), (*columns.values(), doc_id))

    def where(self, condition: str, *parameters: object) -> Iterator[Doc]:
        return map(Doc._make, self._db.scroll("urls", _COLUMNS, condition, parameters))

    def copies(self) -> Iterator[Doc]:
        return self.where("hash != ''")

    def redirects(self) -> Iterator[Doc]:
        return self.where("target")

    def twins(self) -> Iterator[Doc]:
        return self.where("twin")

    def dirty(self) -> Iterator[Doc]:
        return self.where("dirty")

    def has_copy_below(self, prefix: str) -> bool:
        sql = "SELECT 1 FROM urls WHERE key >= ? AND key < ? AND hash != ''"
        return bool(self._db.value(sql, prefix, prefix + "\U0010ffff"))

    def set_links(self, source: int, edges: Iterable[Edge], scan: bytes = b"") -> list[tuple[int, int]]:
        """Replaces a document's links and scan. Returns each target's id and roles."""
        id_of = self.id_of
        links = [(id_of(key, url), role) for key, url, role in edges]
        self._db.run("DELETE FROM links WHERE src = ?", (source,))
        self._db.run_many("INSERT INTO links VALUES (?, ?, ?)", [(source, *link) for link in links])
        if scan:
            self._db.run("INSERT OR REPLACE INTO scans VALUES (?, ?)", (source, scan))
        else:
            self._db.run("DELETE FROM scans WHERE id = ?", (source,))
        return links

    def links(self, source: int) -> list[tuple[int, int]]:
        return self._db.run("SELECT dst, role FROM links WHERE src = ?", (source,)).fetchall()

    def packed_scan(self, source: int) -> bytes:
        return self._db.value("SELECT scan FROM scans WHERE id = ?", source) or b""

    def mark_found(self, walk: int, page_types: tuple[str, ...], page_role: int, *, all_seen: bool) -> None:
        """Notes what an applied walk found, and, if it had `all_seen`, which copies it no longer came to."""
        reached = f"(walk = ?1 AND outcome != '{EXCLUDED}')"
        gone = f"(status != 200 OR {f'NOT {reached}' if all_seen else f'gone AND NOT {reached}'})"
        self._db.run(f"UPDATE urls SET gone = NOT gone WHERE hash != '' AND gone != {gone}", (walk,))
        kinds = ", ".join(f"'{kind}'" for kind in page_types)
        found = f"(hash != '' AND NOT gone AND outcome != '{DEAD}' AND (roles & ?2 OR type IN ({kinds})))"
        where = "1" if all_seen else reached
        self._db.run(f"UPDATE urls SET found = NOT found WHERE found != {found} AND {where}", (walk, page_role))

    def drafts_targets(self) -> Iterator[tuple[int, str, bool]]:
        """What the drafts link to, other than by a guess: its id, its key, and whether it may lead to a copy."""
        drafts = f"SELECT id FROM urls WHERE dirty AND dirty = {DRAFTED}"
        targets = f"SELECT dst FROM links WHERE src IN ({drafts}) AND role != {GUESS}"
        return self._db.run(f"SELECT id, key, hash != '' OR target FROM urls WHERE id IN ({targets})")

    def settle_drafts(self, wrong_targets: Iterable[int] | None) -> None:
        """Drafts become dirty if they link to one of `wrong_targets`, or if that is None. The rest become clean."""
        run, drafts = self._db.run, f"dirty AND dirty = {DRAFTED}"
        if wrong_targets is not None:
            run("CREATE TEMP TABLE wrong (id INTEGER PRIMARY KEY)")
            for doc_id in wrong_targets:
                run("INSERT INTO wrong VALUES (?)", (doc_id,))
            doubts = f"SELECT 1 FROM links CROSS JOIN wrong ON wrong.id = dst WHERE src = urls.id AND role != {GUESS}"
            run(f"UPDATE urls SET dirty = 0 WHERE {drafts} AND NOT EXISTS ({doubts})")
            run("DROP TABLE wrong")
        run(f"UPDATE urls SET dirty = 1 WHERE {drafts}")

    def mark_all_dirty(self) -> None:
        self._db.run("UPDATE urls SET dirty = 1 WHERE hash != '' AND NOT dirty")

    def spread_moves(self) -> bool:
        """Marks as dirty every document with a link to one that moved, through redirects too."""
        run = self._db.run
        if not self._db.value("SELECT 1 FROM urls WHERE moved"):
            return False
        moved = "(SELECT id FROM urls WHERE moved)"
        while run(f"UPDATE urls SET moved = 1 WHERE target AND NOT moved AND target IN {moved}").rowcount:
            pass
        run(
            "UPDATE urls SET dirty = 1 WHERE hash != '' AND NOT dirty AND EXISTS"
            " (SELECT 1 FROM links JOIN urls AS other ON other.id = dst WHERE src = urls.id AND other.moved)"
        )
        run("UPDATE urls SET moved = 0 WHERE moved")
        return True

    def forget_unused(self) -> None:
        """Drops the rows that nothing leads to any more, so that a changing site does not grow the record."""
        self._db.run(
            "DELETE FROM urls WHERE hash = '' AND name = '' AND walk != ? AND id NOT IN (SELECT dst FROM links)"
            " AND id NOT IN (SELECT target FROM urls WHERE target)",
            (self._db.get("walk", 0),),
        )
        self._db.run("DELETE FROM scans WHERE id NOT IN (SELECT id FROM urls)")
        self._db.run("DELETE FROM links WHERE src NOT IN (SELECT id FROM urls)")
        self._ids.clear()
