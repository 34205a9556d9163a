"""The table of resources: finding one, and the verbs that change it."""

import json
from functools import lru_cache
from typing import NamedTuple

from w3mirpy.base.caches import BoundedDict
from w3mirpy.links import media
from w3mirpy.scope import roles, urls
from w3mirpy.store.database import Database
from w3mirpy.store.format1 import tables
from w3mirpy.store.format1.tables import FILE_STATE_NUMBERS, OUTCOME_WORDS, RESOURCE_COLUMNS
from w3mirpy.store.model import NO_STATUS, OK, Discovery, FileState, Outcome, Resource, Response

_RESPONSE_COLUMNS = tuple(tables.RESPONSE_COLUMNS.split(", "))
_BY_ID = f"SELECT json_array({RESOURCE_COLUMNS}) FROM urls WHERE id = ?"
_BY_KEY = f"SELECT json_array({RESOURCE_COLUMNS}) FROM urls WHERE key = ?"
_COPY_OR_REDIRECT_BY_KEY = f"{_BY_KEY} AND (hash != '' OR target)"
_STANDING = "id, url, walk, roles, depth, via, checked, outcome, status, target"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_DISCOVERY = "walk = ?, roles = ?, depth = ?, redirects = ?, nesting = ?, via = ?"
_CHECK = "checked = ?, outcome = ?, reason = ?, detail = ?"
_CLEAN, _STALE = FILE_STATE_NUMBERS[FileState.CLEAN], FILE_STATE_NUMBERS[FileState.STALE]


class Claim(NamedTuple):
    """A name that `NameAllocator` has set aside for a resource."""

    name: str
    wanted: str
    shares_file_with: int | None


class Conclusion(NamedTuple):
    """What came of a visit, or of the decision not to make one."""

    outcome: Outcome
    reason: str = ""
    detail: str = ""


class Standing(NamedTuple):
    """What a traversal must know of a resource. It meets many, and a whole `Resource` takes three times as long."""

    url: str
    traversal: int
    roles: int
    depth: int
    via: int
    pass_number: int
    outcome: Outcome
    was_document: bool
    was_redirect: bool

    @property
    def was_in_mirror(self) -> bool:
        return self.was_document or self.was_redirect


def sitemap_key(url: str) -> str:
    """The key of `url` read as a sitemap, which is not the same thing as a mirrored copy of it."""
    return tables.SITEMAP_KEY_PREFIX + urls.identity(url)


@lru_cache(256)
def _update_sql(columns: tuple[str, ...]) -> str:
    return f"UPDATE urls SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


def _response_columns(response: Response) -> dict[str, object]:
    return dict(zip(_RESPONSE_COLUMNS, tables.response_values(response), strict=True))


def _claim_columns(claim: Claim) -> dict[str, object]:
    return {"name": claim.name, "wanted": claim.wanted, "twin": claim.shares_file_with or 0}


def _check_values(pass_number: int, conclusion: Conclusion) -> tuple[object, ...]:
    return pass_number, OUTCOME_WORDS[conclusion.outcome], tables.reason_word(conclusion.reason), conclusion.detail


class Resources:
    """Each verb writes only the columns that it is about, so an object that was read earlier does no harm."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids = BoundedDict[str, int](40_000)

    def _update(self, resource_id: int, **columns: object) -> None:
        self._db.run(_update_sql(tuple(columns)), (*columns.values(), resource_id))

    # Finding

    def get(self, resource_id: int) -> Resource:
        row = self._db.parsed(_BY_ID, resource_id)
        return tables.resource_from(row)

    def standings(self, resource_ids: list[int]) -> dict[int, Standing]:
        sql = f"SELECT json_group_array(json_array({_STANDING})) FROM urls WHERE {_AMONG}"
        return {
            id: Standing(url, walk, roles, depth, via, checked, tables.OUTCOMES[outcome], status == OK, bool(target))
            for id, url, walk, roles, depth, via, checked, outcome, status, target in self._db.parsed(
                sql, json.dumps(resource_ids)
            )
        }

    def find(self, key: str) -> Resource | None:
        row = self._db.parsed(_BY_KEY, key)
        return tables.resource_from(row) if row else None

    def at(self, url: str) -> Resource | None:
        return self.find(urls.identity(url))

    def copy_or_redirect_at(self, url: str) -> Resource | None:
        """As `at`, but None for a resource with neither a copy nor a redirect: the many only linked to go unread."""
        row = self._db.parsed(_COPY_OR_REDIRECT_BY_KEY, urls.identity(url))
        return tables.resource_from(row) if row else None

    def referer_of(self, resource: Resource) -> Resource | None:
        """The resource that led to this one, unless the record has forgotten it since."""
        row = self._db.parsed(_BY_ID, resource.discovery.via)
        return tables.resource_from(row) if row else None

    def id_of(self, key: str, url: str) -> int:
        """The id of the resource with this key, which is added if there is none."""
        resource_id = self._ids.get(key)
        if not resource_id:
            resource_id = self._db.value("SELECT id FROM urls WHERE key = ?", key)
            if not resource_id:
                resource_id = self._db.run("INSERT INTO urls (key, url) VALUES (?, ?)", (key, url)).lastrowid
            assert resource_id
            self._ids[key] = resource_id
        return resource_id

    def ids_of(self, urls_by_key: dict[str, str]) -> dict[str, int]:
        """As `id_of`, for many at once."""
        ids = {key: self._ids.get(key, 0) for key in urls_by_key}
        if unknown := {key: urls_by_key[key] for key, known in ids.items() if not known}:
            given = json.dumps(unknown)
            self._db.run("INSERT OR IGNORE INTO urls (key, url) SELECT key, value FROM json_each(?)", (given,))
            sql = "SELECT json_group_object(key, id) FROM urls WHERE key IN (SELECT key FROM json_each(?))"
            for key, resource_id in self._db.parsed(sql, given).items():
                ids[key] = self._ids[key] = resource_id
        return ids

    # Traversing and visiting

    def set_url(self, resource_id: int, url: str) -> None:
        """Changes the spelling of its URL. The key stays."""
        self._update(resource_id, url=url)

    def discover(self, resource_ids: list[int], found: Discovery, instead: Conclusion | None) -> None:
        """Notes how a traversal came to them. With `instead`, any visit of this pass is forgotten in favour of that."""
        values = found.traversal, found.roles, found.depth, found.redirects, found.nesting, found.via or 0
        if instead:
            sql = f"UPDATE urls SET {_DISCOVERY}, {_CHECK} WHERE {_AMONG}"
            self._db.run(sql, (*values, *_check_values(0, instead), json.dumps(resource_ids)))
        else:
            self._db.run(f"UPDATE urls SET {_DISCOVERY} WHERE {_AMONG}", (*values, json.dumps(resource_ids)))

    def rediscover(self, resource_id: int, roles: int, depth: int, via: int | None) -> None:
        """Notes that it is linked to in more roles, or by a shorter way."""
        self._update(resource_id, roles=roles, depth=depth, via=via or 0)

    def record_visit(self, resource_id: int, pass_number: int, conclusion: Conclusion) -> None:
        self._db.run(f"UPDATE urls SET {_CHECK} WHERE id = ?", (*_check_values(pass_number, conclusion), resource_id))

    def ask_again(self, resource_id: int) -> None:
        """Forgets the visit of this pass. The caller queues it."""
        self._update(resource_id, checked=0, outcome=OUTCOME_WORDS[Outcome.QUEUED])

    def set_lastmod(self, resource_id: int, lastmod: str) -> None:
        self._update(resource_id, listed=lastmod)

    def mark_current(self, resource: Resource, time: int) -> None:
        """Notes that at `time` the record had what the server had."""
        self._update(resource.id, checked_at=time, listed_then=resource.last_check.lastmod)

    def mark_outdated(self, resource_id: int) -> None:
        """Notes that the server has something else, so that no later pass takes a sitemap's word that it has not."""
        self._update(resource_id, checked_at=0, listed_then="")

    def mark_failed_before(self, resource_id: int) -> None:
        """For one that was never answered. From now on its status is no longer NO_STATUS."""
        self._update(resource_id, status=tables.FAILED_BEFORE)

    # Responses

    def set_response(self, resource_id: int, response: Response) -> None:
        """For a resource without a file."""
        columns = _response_columns(response)
        if response.target:
            columns["moved"] = True
        self._update(resource_id, **columns)

    def set_status(self, resource_id: int, status: int, target: int | None = None, fragment: str = "") -> None:
        """Notes that it redirects or is missing. A copy that it has stays."""
        self._update(resource_id, status=status, target=target or 0, fragment=fragment, moved=True)

    def set_validators(self, resource_id: int, response: Response) -> None:
        self._update(resource_id, etag=response.etag, modified=response.modified)

    def set_scanner_id(self, resource_id: int, scanner_id: str) -> None:
        self._update(resource_id, scanned=scanner_id)

    # Copies

    def place(self, resource_id: int, response: Response, claim: Claim, *, pinned: bool, prerendered: bool) -> None:
        """Enters a resource's first copy."""
        state = FILE_STATE_NUMBERS[FileState.PRERENDERED] if prerendered else _STALE
        columns = _response_columns(response) | _claim_columns(claim)
        self._update(resource_id, **columns, guest=pinned, dirty=state, moved=True)

    def replace_copy(self, resource_id: int, response: Response, *, pinned: bool, adopted: bool = False) -> None:
        """Makes `response` the one that the mirror shows. A name that it has stays."""
        self._update(resource_id, **_response_columns(response), adopted=adopted, guest=pinned, gone=0, dirty=_STALE)

    def count_as_found(self, resource_id: int) -> None:
        self._update(resource_id, found=True)

    def revive(self, resource_id: int) -> None:
        """Notes that a copy that was gone, or redirected, is on the site again."""
        self._update(resource_id, status=OK, target=0, fragment="", gone=False, moved=True)

    def mark_gone(self, resource_id: int) -> None:
        self._update(resource_id, gone=True)

    def drop_copy(self, resource: Resource) -> None:
        """Forgets the body. The caller has released the name."""
        status = NO_STATUS if resource.response.status == OK else resource.response.status
        no_body = {"hash": "", "size": 0, "etag": "", "modified": "", "scanned": ""}
        self._update(resource.id, **no_body, status=status, gone=False, found=False, dirty=_CLEAN, moved=True)

    def lose_copy(self, resource_id: int) -> None:
        """Notes that both file and original are lost. It keeps its name for when it is fetched again."""
        self._update(resource_id, hash="", dirty=_CLEAN, moved=True, checked=0, checked_at=0)

    # Names and files

    def set_name(self, resource_id: int, claim: Claim) -> None:
        self._update(resource_id, **_claim_columns(claim), dirty=_STALE, moved=True)

    def clear_name(self, resource_id: int) -> None:
        self._update(resource_id, name="", twin=0, moved=True)

    def set_wanted(self, resource_id: int, wanted: str) -> None:
        self._update(resource_id, wanted=wanted)

    def pass_on_sharers(self, owner_id: int, new_owner_id: int) -> None:
        """Those that shared the file of one resource now share that of the other."""
        self._db.run("UPDATE urls SET twin = ?1 WHERE twin AND twin = ?2 AND id != ?1", (new_owner_id, owner_id))

    def set_file_state(self, resource_id: int, state: FileState) -> None:
        self._update(resource_id, dirty=FILE_STATE_NUMBERS[state])

    def mark_inbound_links_stale(self, resource_id: int) -> None:
        self._update(resource_id, moved=True)

    # The whole table

    def mark_found_and_gone(self, traversal: int, *, all_seen: bool) -> None:
        """Notes which copies an applied traversal found. Only if it had `all_seen` are the others gone."""
        reached = f"(walk = ?1 AND outcome != '{OUTCOME_WORDS[Outcome.EXCLUDED]}')"
        unreached = f"NOT {reached}" if all_seen else f"gone AND NOT {reached}"
        gone = f"(status != {OK} OR {unreached})"
        self._db.run(f"UPDATE urls SET gone = NOT gone WHERE hash != '' AND gone != {gone}", (traversal,))
        page_types = ", ".join(f"'{media_type}'" for media_type in media.PAGES)
        is_page = f"(roles & {roles.PAGE} OR type IN ({page_types}))"
        found = f"(hash != '' AND NOT gone AND outcome != '{OUTCOME_WORDS[Outcome.DEAD]}' AND {is_page})"
        judged = f"({reached} OR ?2)"
        self._db.run(f"UPDATE urls SET found = NOT found WHERE found != {found} AND {judged}", (traversal, all_seen))

    def forget_unused(self, traversal: int) -> None:
        """Drops the rows that nothing leads to any more, so that a changing site does not grow the record."""
        self._db.run(
            "DELETE FROM urls WHERE hash = '' AND name = '' AND walk != ? AND id NOT IN (SELECT dst FROM links)"
            " AND id NOT IN (SELECT target FROM urls WHERE target)",
            (traversal,),
        )
        self._db.run("DELETE FROM scans WHERE id NOT IN (SELECT id FROM urls)")
        self._db.run("DELETE FROM links WHERE src NOT IN (SELECT id FROM urls)")
        self._db.run("DELETE FROM held WHERE abs(id) NOT IN (SELECT id FROM urls)")
        self._ids.clear()
