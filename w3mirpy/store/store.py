"""A mirror, opened: its record, its files and its objects."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from w3mirpy.errors import MirrorError
from w3mirpy.store import database
from w3mirpy.store.database import RECORD, STATE, Database
from w3mirpy.store.objects import Objects, digest
from w3mirpy.store.record import Doc, Record
from w3mirpy.store.tree import Tree

OLD_STATE = "old"
"""The folder under `.w3mir/` where the state files of w3mir 1.0.10 are kept."""
LOG = "requests.jsonl"
_SUSPECTS = "suspects"
_COMMIT_SECONDS = 0.2


class Store:
    def __init__(self, root: Path, db: Database, warn: Callable[[str], None]) -> None:
        self.root, self.state, self.db = root, root / STATE, db
        self.record = Record(db)
        self.objects = Objects(str(self.state))
        self.tree = Tree(str(root), db, self.objects, warn)
        self._committed = time.monotonic()

    def commit(self) -> None:
        self.tree.commit()
        self._committed = time.monotonic()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed > _COMMIT_SECONDS:
            self.commit()

    def as_served(self, doc: Doc, *, thorough: bool = False) -> str | None:
        """The path of the document's file, if that is still the original."""
        file = self.tree.get(doc.name)
        is_original = file and file.hash == doc.hash and self.tree.is_intact(file, thorough=thorough)
        return self.tree.location(doc.name) if is_original else None

    def has_original(self, doc: Doc) -> bool:
        return bool(doc.hash and (self.as_served(doc) or self.objects.path(doc.hash)))

    def original(self, doc: Doc) -> bytes | None:
        """The bytes as served, checked against their hash. None if they are lost."""
        if path := self.as_served(doc):
            with open(path, "rb", buffering=0) as file:
                data = file.read()
            fresh = self.tree.get(doc.name)
            if (fresh and fresh.run == self.tree.run and self.db.writable) or digest(data) == doc.hash:
                return data
            if self.db.writable:
                self.tree.distrust(doc.name)
        found = self.objects.read(doc.hash)
        if found is None and self.db.writable:
            # A damaged object must not pass for the original, or that would never be fetched again.
            self.objects.drop(doc.hash)
        return found

    def keep_original(self, doc: Doc) -> bool:
        """Sees that the object store has the original, and says whether it does."""
        if self.objects.path(doc.hash):
            return True
        if path := self.as_served(doc, thorough=True):
            self.objects.put_file(doc.hash, path)
        return bool(path)

    def collect_garbage(self) -> None:
        """Deletes the objects that are not pinned, held, or the original of a rewritten file."""
        self.commit()
        if (self.state / "snapshots").exists() and not self.db.value("SELECT 1 FROM pins"):
            # The record is newer than the snapshots, and has yet to learn what they need.
            return
        self.db.run("CREATE TEMP TABLE needed (hash TEXT PRIMARY KEY) WITHOUT ROWID")
        self.db.run(
            "INSERT OR IGNORE INTO needed SELECT hash FROM pins UNION ALL SELECT hash FROM held UNION ALL"
            " SELECT urls.hash FROM urls LEFT JOIN files ON path = name"
            " WHERE urls.hash != '' AND files.hash IS NOT urls.hash"
        )
        self.objects.collect(lambda hash: self.db.value("SELECT 1 FROM needed WHERE hash = ?", hash))
        self.db.run("DROP TABLE needed")

    def note_damaged(self, paths: list[str]) -> None:
        """Tells the next run of files that look intact by size and date but are not. Works on a read-only store."""
        with contextlib.suppress(OSError):
            (self.state / _SUSPECTS).write_text("\n".join(paths), encoding="utf-8")

    def _read_suspects(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            for path in (self.state / _SUSPECTS).read_text(encoding="utf-8", errors="replace").split("\n"):
                self.tree.distrust(path)
            self.commit()
            (self.state / _SUSPECTS).unlink()


@contextlib.contextmanager
def _explaining(root: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MirrorError(f"{error.filename2 or error.filename or root}: {error.strerror or error}") from error
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
            raise
        advice = f". {database.IF_DAMAGED}" * error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        raise MirrorError(f"{root / RECORD}: {error}{advice}") from error


@contextlib.contextmanager
def reading(root: Path) -> Iterator[Store]:
    """Takes no lock and writes nothing. Disk errors inside the block become MirrorError."""
    with _explaining(root):
        if not database.is_mirror(root):
            raise MirrorError(f"there is no mirror in {root}: it has no {RECORD}")
        if database.is_old_mirror(root):
            raise MirrorError(f"{root} is a mirror of w3mir 1.0.10; run w3mir or w3mfix there once to adopt it")
        database.check_format(root)
        with contextlib.closing(Database(root, writable=False)) as db:
            yield Store(root, db, lambda message: None)


@contextlib.contextmanager
def writing(root: Path, warn: Callable[[str], None]) -> Iterator[Store]:
    """Locks the mirror, making it if need be, and commits if the block ends well."""
    with _explaining(root):
        database.check_format(root)
        state = root / STATE
        state.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(database.lock(root)):
            if not (state / ".gitignore").exists() or not (state / ".gitignore").stat().st_size:
                (state / ".gitignore").write_text("*\n")
            if database.is_old_mirror(root):
                (state / OLD_STATE).mkdir(exist_ok=True)
                for name in (".redirs", RECORD):
                    with contextlib.suppress(FileNotFoundError):
                        os.replace(root / name, state / OLD_STATE / name[1:])
            with contextlib.closing(Database(root, writable=True)) as db:
                store = Store(root, db, warn)
                store.tree.recover()
                store._read_suspects()
                yield store
                store.commit()
                store.commit()
