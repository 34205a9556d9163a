"""The tables, and their rows as Python types. An id of 0 in a column means none."""

from collections.abc import Sequence
from typing import Any

from w3mirpy.scope.reasons import Reason
from w3mirpy.store.format1 import APPLICATION_ID, FORMAT
from w3mirpy.store.model import Copy, Discovery, FileState, LastCheck, Outcome, Resource, Response

_RESPONSE = """
    status INTEGER NOT NULL DEFAULT 0, hash TEXT NOT NULL DEFAULT '', size INTEGER NOT NULL DEFAULT 0,
    type TEXT NOT NULL DEFAULT '', charset TEXT NOT NULL DEFAULT '', etag TEXT NOT NULL DEFAULT '',
    modified TEXT NOT NULL DEFAULT '', filename TEXT NOT NULL DEFAULT '', robots TEXT NOT NULL DEFAULT '',
    fetched INTEGER NOT NULL DEFAULT 0, target INTEGER NOT NULL DEFAULT 0, fragment TEXT NOT NULL DEFAULT '',
    scanned TEXT NOT NULL DEFAULT ''"""
_NUMBERS = "twin adopted guest found gone dirty moved checked checked_at walk roles depth redirects nesting via"
_TEXTS = "name wanted listed listed_then outcome reason detail"
SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE urls (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, url TEXT NOT NULL, {_RESPONSE},
    {", ".join(f"{name} INTEGER NOT NULL DEFAULT 0" for name in _NUMBERS.split())},
    {", ".join(f"{name} TEXT NOT NULL DEFAULT ''" for name in _TEXTS.split())});
CREATE INDEX dirty_urls ON urls (id) WHERE dirty;
CREATE INDEX moved_urls ON urls (id) WHERE moved;
CREATE INDEX twins ON urls (twin) WHERE twin;
CREATE TABLE held (id INTEGER PRIMARY KEY, heir_of INTEGER NOT NULL, {_RESPONSE});
CREATE INDEX heirs ON held (heir_of);
CREATE TABLE links (src INTEGER, dst INTEGER, role INTEGER NOT NULL, PRIMARY KEY (src, dst)) WITHOUT ROWID;
CREATE TABLE scans (id INTEGER PRIMARY KEY, scan BLOB NOT NULL);
CREATE TABLE queue (seq INTEGER PRIMARY KEY, id INTEGER NOT NULL);
CREATE TABLE names (fold TEXT PRIMARY KEY, path TEXT NOT NULL, doc INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, source INTEGER NOT NULL, origin TEXT NOT NULL, hash TEXT NOT NULL,
    size INTEGER NOT NULL, mtime INTEGER NOT NULL, run INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX sourceless_files ON files (source) WHERE source <= 0;
CREATE TABLE staged (temporary TEXT PRIMARY KEY, path TEXT NOT NULL, prior TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pins (hash TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
"""

OUTCOME_WORDS = {
    Outcome.UNVISITED: "",
    Outcome.QUEUED: "queued",
    Outcome.FETCHED: "fetched",
    Outcome.UNCHANGED: "unchanged",
    Outcome.REDIRECTED: "redirected",
    Outcome.DEAD: "dead",
    Outcome.FAILED: "failed",
    Outcome.EXCLUDED: "excluded",
    Outcome.SKIPPED: "skipped",
}
_REASON_WORDS: dict[str, str] = {
    Reason.OUTSIDE: "outside the scope",
    Reason.IGNORED: "ignored by a rule",
    Reason.NOT_RECURSIVE: "recurse is off",
    Reason.TOO_DEEP: "deeper than Depth",
    Reason.ACTS: "link that acts",
    Reason.NOFOLLOW: "nofollow",
    Reason.NOTHING_TO_FETCH: "nothing to fetch",
    Reason.TRAP: "trap",
    Reason.TOO_LONG: "address too long",
    Reason.ROBOTS: "robots.txt",
    Reason.PRIVATE_ADDRESS: "private address",
    Reason.IGNORED_TYPE: "ignored type",
    Reason.WRONG_GUESS: "wrong guess",
    Reason.TOO_LARGE: "too large",
    Reason.LIVE_STREAM: "live stream",
    Reason.REDIRECT_LOOP: "redirect loop",
    Reason.ON_REQUEST: "skipped on request",
    Reason.NOT_RENDERED: "empty until scripts run",
    Reason.STALE_REQUEST: "only the browser can ask",
    Reason.NOT_IN_SOURCE: "not in what was imported",
}
FILE_STATE_NUMBERS = {FileState.CLEAN: 0, FileState.STALE: 1, FileState.PRERENDERED: 2}
OUTCOMES = {word: outcome for outcome, word in OUTCOME_WORDS.items()}
_REASONS = {word: reason for reason, word in _REASON_WORDS.items()}
_FILE_STATES = {number: state for state, number in FILE_STATE_NUMBERS.items()}

SITEMAP_KEY_PREFIX = "sitemap:"
"""Starts the key of a URL that is read as a sitemap."""
FAILED_BEFORE = 500
"""Stands as the status of a URL that failed in an earlier pass, and has never been answered."""
ORPHAN, GENERATED = 0, -1
"""In `files.source`: a file that is to be deleted, and one that shows no resource."""
FOLDER = 0
"""In `names.doc`: the name is a folder's."""
QUEUE_RANK_SIZE = 1 << 48
"""`queue.seq` is a rank times this, plus a serial number."""

RESPONSE_COLUMNS = (
    "status, hash, size, type, charset, etag, modified, filename, robots, fetched, target, fragment, scanned"
)
_COPY_COLUMNS = "name, wanted, twin, adopted, guest, found, gone, dirty, moved"
_DISCOVERY_COLUMNS = "walk, roles, depth, redirects, nesting, via"
_CHECK_COLUMNS = "checked, checked_at, listed, listed_then, outcome, reason, detail"
RESOURCE_COLUMNS = f"id, key, url, {RESPONSE_COLUMNS}, {_COPY_COLUMNS}, {_DISCOVERY_COLUMNS}, {_CHECK_COLUMNS}"


def held_source(resource_id: int) -> int:
    """What `links.src` and `scans.id` have for the links of a held response."""
    return -resource_id


def reserve_id(resource_id: int) -> int:
    """What `held.id` has for a response that is in reserve."""
    return -resource_id


def reason_word(reason: str) -> str:
    """The description of a failure is stored as it is."""
    return _REASON_WORDS.get(reason, reason)


def response_values(response: Response) -> tuple[object, ...]:
    """The values for RESPONSE_COLUMNS."""
    body = response.hash, response.size, response.type, response.charset
    headers = response.etag, response.modified, response.filename, response.robots
    redirect = response.target or 0, response.fragment
    return response.status, *body, *headers, response.fetched, *redirect, response.scanner_id


def response_from(values: Sequence[Any]) -> Response:
    status, hash, size, type, charset, etag, modified, filename, robots, fetched, target, fragment, scanned = values
    return Response(
        status, hash, size, type, charset, etag, modified, filename, robots, fetched, target or None, fragment, scanned
    )


def resource_from(row: Sequence[Any]) -> Resource:
    """Reads a row of RESOURCE_COLUMNS. It also shows which field each column is."""
    name, wanted, twin, adopted, guest, found, gone, dirty, moved = row[16:25]
    walk, roles, depth, redirects, nesting, via = row[25:31]
    checked, checked_at, listed, listed_then, outcome, reason, detail = row[31:]
    copy = Copy(
        name,
        wanted,
        shares_file_with=twin or None,
        adopted=adopted != 0,
        pinned=guest != 0,
        counted_last_pass=found != 0,
        gone=gone != 0,
        file_state=_FILE_STATES[dirty],
        inbound_links_stale=moved != 0,
    )
    discovery = Discovery(walk, roles, depth, redirects, nesting, via or None)
    check = LastCheck(checked, checked_at, listed, listed_then, OUTCOMES[outcome], _REASONS.get(reason, reason), detail)
    return Resource(row[0], row[1], row[2], response_from(row[3:16]), copy, discovery, check)
