"""Looks for damage in the record: in SQLite's pages, in the types of values, and between the tables."""

import codecs
import contextlib
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import webencodings

from w3mirpy.base.errors import ConfigError
from w3mirpy.base.shapes import has_type
from w3mirpy.config import load
from w3mirpy.links.model import Scan
from w3mirpy.scope import urls
from w3mirpy.store.database import Database
from w3mirpy.store.format1 import meta, tables
from w3mirpy.store.format1.scans import unpack_scan
from w3mirpy.store.state import MirrorState

_TYPES = {"INTEGER": int, "TEXT": str, "BLOB": bytes}
_YEAR_9999 = 253_370_764_800
_SNAPSHOT_KEY = re.compile(meta.SNAPSHOT_KEY_PREFIX + "[1-9][0-9]{0,6}")


def _dangling(column: str) -> str:
    return f"{column} != 0 AND {column} NOT IN (SELECT id FROM urls)"


def _no_hash(column: str) -> str:
    return f"{column} != '' AND (length({column}) != 64 OR {column} GLOB '*[^0-9a-f]*')"


def _no_path(column: str) -> str:
    return f"instr(CAST({column} AS BLOB), x'00') OR {column} GLOB '/*' OR '/' || {column} || '/' GLOB '*/../*'"


_BAD_RESPONSE = f"{_dangling('target')} OR {_no_hash('hash')} OR size < 0 OR fetched NOT BETWEEN 0 AND {_YEAR_9999}"
_OWNS_A_FILE = "hash != '' AND name != '' AND NOT twin"
_IMPOSSIBLE_ROWS = (
    ("urls", _BAD_RESPONSE),
    ("urls", f"{_dangling('twin')} OR {_no_path('name')} OR checked_at NOT BETWEEN 0 AND {_YEAR_9999}"),
    ("urls", f"outcome NOT IN {tuple(tables.OUTCOME_WORDS.values())}"),
    ("urls", f"dirty NOT IN {tuple(tables.FILE_STATE_NUMBERS.values())}"),
    ("urls", f"walk = (SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'walk') AND {_dangling('via')}"),
    ("urls", f"{_OWNS_A_FILE} AND NOT dirty AND name NOT IN (SELECT path FROM files)"),
    ("held", f"{_BAD_RESPONSE} OR {_dangling('abs(id)')} OR {_dangling('heir_of')}"),
    ("links", f"dst = 0 OR {_dangling('dst')} OR {_dangling('abs(src)')}"),
    ("scans", f"id = 0 OR {_dangling('abs(id)')}"),
    ("queue", f"id = 0 OR {_dangling('id')}"),
    ("names", f"{_dangling('doc')} OR {_no_path('path')}"),
    ("files", f"source != {tables.GENERATED} AND {_dangling('source')}"),
    ("files", f"{_no_hash('hash')} OR {_no_path('path')}"),
    ("staged", f"{_no_path('temporary')} OR {_no_path('path')}"),
)
"""Each table, with a condition that no row of a sound record meets."""


def record_damage(db: Database, root: Path) -> str:
    """Describes the first damage that it finds, or returns an empty text. It reads the whole record but the scans."""
    try:
        for check in (_in_pages(db), _in_columns(db), _in_meta(db, root), _in_rows(db)):
            if problem := next(check, ""):
                return problem
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        return str(error)
    return ""


def damaged_scans(db: Database) -> Iterator[int]:
    """Yields the id under which each scan is stored that cannot be used."""
    for source, packed in db.scroll("scans", "id, scan", "1"):
        try:
            scan = unpack_scan(packed)
            is_sound = scan is None or _is_sound(scan)
        except Exception:  # Damaged bytes make the decoders raise errors of every kind.
            is_sound = False
        if not is_sound:
            yield source


def _is_sound(scan: Scan) -> bool:
    if not has_type(scan, Scan):
        return False
    if not webencodings.lookup(scan.codec):
        # This raises for a name that Python does not know either.
        codecs.lookup(scan.codec)
    return all(len(link.spans) % 2 == 0 for link in scan.links)


def _in_pages(db: Database) -> Iterator[str]:
    if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
        yield verdict.splitlines()[-1]


def _in_columns(db: Database) -> Iterator[str]:
    with contextlib.closing(sqlite3.connect(":memory:")) as model:
        model.executescript(tables.SCHEMA)
        for (table,) in model.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = model.execute(f"PRAGMA table_info({table})").fetchall()
            if db.run(f"PRAGMA table_info({table})").fetchall() != columns:
                yield f"the table {table} is missing or has other columns"
            types = [_TYPES[declared] for _, _, declared, *_ in columns]
            if any(list(map(type, row)) != types for row in db.run(f"SELECT * FROM {table}")):
                yield f"the table {table} has a value of the wrong type"


def _in_meta(db: Database, root: Path) -> Iterator[str]:
    keys = {key.name: key for key in vars(meta).values() if isinstance(key, meta.Key)}
    for (name,) in db.run("SELECT key FROM meta").fetchall():
        try:
            stored = db.get(name)
            if name.startswith(meta.SNAPSHOT_KEY_PREFIX):
                is_sound = bool(_SNAPSHOT_KEY.fullmatch(name)) and has_type(stored, dict[str, str])
            else:
                # A later release may add keys without changing the format.
                key = keys.get(name)
                is_sound = not key or stored is None or has_type(key.from_json(stored), key.annotation)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            is_sound = False
        if not is_sound:
            yield f"its entry '{name}' cannot be read"
    state = MirrorState(db)
    if state.last_run and not 0 <= state.last_run.began <= _YEAR_9999:
        yield "its last run has an impossible date"
    if not state.config:
        if state.files_signature:
            yield "its copy of the config is missing"
        return
    try:
        load.from_entries(root, state.config.entries)
    except (ConfigError, LookupError, ValueError) as error:
        yield f"its copy of the config cannot be read ({error})"


def _in_rows(db: Database) -> Iterator[str]:
    for table, condition in _IMPOSSIBLE_ROWS:
        if db.value(f"SELECT 1 FROM {table} WHERE {condition}"):
            yield f"the table {table} has a row that is impossible, or does not fit the other tables"
    for key, url in db.run("SELECT key, url FROM urls"):
        if not url.startswith(urls.SCHEMES) or not _fits(url, key.removeprefix(tables.SITEMAP_KEY_PREFIX)):
            yield f"{url} is filed under another address"


def _fits(url: str, key: str) -> bool:
    """Release 2.0.0 kept the parameters that a redirect added and that `Strip-Query` took out of the key."""
    place, _, query = urls.identity(url).partition("?")
    key_place, _, key_query = key.partition("?")
    return place == key_place and (not key_query or set(key_query.split("&")) <= set(query.split("&")))
