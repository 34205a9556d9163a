"""Named selections of resources. Each is read a batch at a time, so the caller may write meanwhile."""

from collections.abc import Iterator

from w3mirpy.links import media
from w3mirpy.scope import made_up, roles
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.database import Database
from w3mirpy.store.format1 import tables
from w3mirpy.store.format1.tables import OUTCOME_WORDS, RESOURCE_COLUMNS
from w3mirpy.store.model import CURRENT_OUTCOMES, Outcome, Resource


class Queries:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _where(self, condition: str, *parameters: object) -> Iterator[Resource]:
        return map(tables.resource_from, self._db.scroll("urls", RESOURCE_COLUMNS, condition, parameters))

    # Copies

    def copies(self) -> Iterator[Resource]:
        return self._where("hash != ''")

    def copies_of_type(self, *media_types: str) -> Iterator[Resource]:
        return self._where(f"hash != '' AND type IN ({', '.join('?' for _ in media_types)})", *media_types)

    def copies_with_query(self, key: str) -> Iterator[Resource]:
        """The copies whose key is this one with a query added."""
        return self._where("key > ? AND key < ? AND hash != ''", key + "?", key + "@")

    def renderings_of(self, key: str) -> Iterator[Resource]:
        """The renderings of the page with this key, its routes' included."""
        prefix = made_up.rendering_url(key)
        # A range of the index on keys, which scrolling by id would not use.
        rows = self._db.run(
            f"SELECT {RESOURCE_COLUMNS} FROM urls WHERE key >= ? AND key < ? AND hash != '' AND NOT gone ORDER BY key",
            (prefix, prefix + "\U0010ffff"),
        )
        return map(tables.resource_from, rows.fetchall())

    def has_copy_below(self, key_prefix: str) -> bool:
        sql = "SELECT 1 FROM urls WHERE key >= ? AND key < ? AND hash != ''"
        return bool(self._db.value(sql, key_prefix, key_prefix + "\U0010ffff"))

    def gone_copies(self) -> Iterator[Resource]:
        return self._where("gone AND hash != ''")

    def counted_last_pass(self) -> Iterator[Resource]:
        return self._where("found")

    def with_file_to_make(self) -> Iterator[Resource]:
        """Those whose file is stale or pre-rendered."""
        return self._where("dirty")

    def redirects(self) -> Iterator[Resource]:
        return self._where("target")

    def on_the_site(self) -> Iterator[Resource]:
        """The redirects, and whatever has a name and is not gone. Sitemaps are left out."""
        return self._where(f"(target OR (name != '' AND NOT gone)) AND key NOT LIKE '{tables.SITEMAP_KEY_PREFIX}%'")

    def files_and_bytes(self) -> tuple[int, int]:
        """How many files the mirror has, and their size."""
        sql = "SELECT count(*), coalesce(sum(size), 0) FROM files WHERE source != ?"
        files, size = self._db.run(sql, (tables.ORPHAN,)).fetchone()
        return files, size

    # Names

    def file_owners(self) -> Iterator[Resource]:
        return self._where("name != '' AND NOT twin")

    def file_sharers(self) -> Iterator[Resource]:
        return self._where("twin")

    def sharers_of(self, owner_id: int) -> Iterator[Resource]:
        # The bare `twin` lets SQLite use the partial index.
        return self._where("twin AND twin = ?", owner_id)

    def unnamed_copies(self) -> Iterator[Resource]:
        return self._where("hash != '' AND name = ''")

    def with_second_choice_name(self) -> Iterator[Resource]:
        """The live copies that could not have the name that they wanted. Adopted ones keep theirs, and are left out."""
        return self._where("name != wanted AND hash != '' AND NOT gone AND NOT twin AND NOT adopted")

    # One traversal

    def with_outcome(self, traversal: int, *outcomes: Outcome) -> Iterator[Resource]:
        words = [OUTCOME_WORDS[outcome] for outcome in outcomes]
        return self._where(f"walk = ? AND outcome IN ({', '.join('?' for _ in words)})", traversal, *words)

    def found_all_again(self, traversal: int) -> bool:
        """Whether the traversal found on the site everything that the last applied pass counted."""
        words = [OUTCOME_WORDS[outcome] for outcome in CURRENT_OUTCOMES]
        marks = ", ".join("?" for _ in words)
        sql = f"SELECT 1 FROM urls WHERE found AND NOT (walk = ? AND outcome IN ({marks}))"
        return not self._db.value(sql, traversal, *words)

    def kept_out(self, traversal: int) -> Iterator[Resource]:
        """What was excluded or skipped, without the many pages that are outside the scope or that a rule ignores."""
        outcomes = OUTCOME_WORDS[Outcome.EXCLUDED], OUTCOME_WORDS[Outcome.SKIPPED]
        unwanted = tables.reason_word(Reason.OUTSIDE), tables.reason_word(Reason.IGNORED)
        condition = "walk = ? AND outcome IN (?, ?) AND (roles & ? OR reason NOT IN (?, ?))"
        return self._where(condition, traversal, *outcomes, roles.REQUISITE, *unwanted)

    def outside_pages_linked_from(self, resource_id: int) -> Iterator[str]:
        """The addresses of the pages that it links to, and that were kept out for being outside the scope."""
        sql = "SELECT url FROM links JOIN urls ON id = dst WHERE src = ? AND role & ? AND reason = ? ORDER BY dst"
        rows = self._db.run(sql, (resource_id, roles.PAGE, tables.reason_word(Reason.OUTSIDE))).fetchall()
        return (url for (url,) in rows)

    def current_pages(self, traversal: int) -> Iterator[Resource]:
        """The pages that the traversal found on the site, each file once."""
        outcomes = OUTCOME_WORDS[Outcome.FETCHED], OUTCOME_WORDS[Outcome.UNCHANGED]
        condition = "walk = ? AND outcome IN (?, ?) AND type IN (?, ?) AND NOT twin"
        return self._where(condition, traversal, *outcomes, *media.PAGES)

    def sitemaps(self, traversal: int) -> Iterator[Resource]:
        # ";" is the character after the prefix's ":", so this is a range of the index on keys.
        prefix = tables.SITEMAP_KEY_PREFIX
        ids = self._db.run("SELECT id FROM urls WHERE key > ? AND key < ?", (prefix, prefix[:-1] + ";")).fetchall()
        for (resource_id,) in ids:
            yield from self._where("id = ? AND walk = ?", resource_id, traversal)

    def listed_in(self, traversal: int) -> Iterator[Resource]:
        """What a sitemap or a `Queue` line names."""
        return self._where("walk = ? AND roles & ?", traversal, roles.LISTED)

    def listed_before(self, traversal: int) -> Iterator[Resource]:
        """The copies and redirects that were listed when an earlier traversal last came to them."""
        condition = "walk != ? AND roles & ? AND (hash != '' OR target) AND NOT gone"
        return self._where(condition, traversal, roles.LISTED)

    def imported(self) -> Iterator[Resource]:
        """The copies and redirects that only an import has led to."""
        return self._where("roles & ? AND (hash != '' OR target OR name != '') AND NOT gone", roles.IMPORTED)

    def with_unread_links(self, traversal: int) -> Iterator[Resource]:
        """The copies that the traversal came to, whose type has links, and whose links have not been read."""
        condition = f"walk = ? AND hash != '' AND scanned = '' AND type IN ({', '.join('?' for _ in media.SCANNED)})"
        return self._where(condition, traversal, *media.SCANNED)

    def missing_scripts(self) -> Iterator[str]:
        """The addresses of scripts that a page asks for and that have no copy."""
        sql = "SELECT url FROM urls WHERE hash = '' AND NOT target AND roles & ? AND url LIKE '%.js'"
        return (url for (url,) in self._db.run(sql, (roles.REQUISITE,)))
