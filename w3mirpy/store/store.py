"""A mirror, opened: its record, its files and its objects."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

from w3mirpy.base import platform
from w3mirpy.base.errors import DamageError, MirrorError, OvertakenError, W3mirError
from w3mirpy.base.files import write_whole
from w3mirpy.base.permissions import apply_umask, apply_umask_below, make_folders
from w3mirpy.base.stop import StoppedError
from w3mirpy.store import database, lock, repairs
from w3mirpy.store.database import RECORD, STATE, Database
from w3mirpy.store.duplicates import DuplicateCounter
from w3mirpy.store.frontier import Frontier
from w3mirpy.store.graph import Graph
from w3mirpy.store.held import Held
from w3mirpy.store.history import Ledger
from w3mirpy.store.links import Links
from w3mirpy.store.model import Resource
from w3mirpy.store.names import Names
from w3mirpy.store.objects import Objects, digest
from w3mirpy.store.queries import Queries
from w3mirpy.store.resources import Resources
from w3mirpy.store.staleness import Staleness
from w3mirpy.store.state import MirrorState
from w3mirpy.store.tree import DISPLACED, Tree

OLD_STATE = "old"
"""The folder under `.w3mir/` where the state files of w3mir 1.0.10 are kept."""
LOG = "requests.jsonl"
_COMMIT_SECONDS = 0.2


class Store:
    """One thread at a time may use it, except for `objects`, which any may."""

    def __init__(self, root: Path, db: Database, warn: Callable[[str], None]) -> None:
        self._db = db
        self.root, self.state_folder = root, root / STATE
        self.is_writable = db.writable
        self.state = MirrorState(db)
        self.resources = Resources(db)
        self.queries = Queries(db)
        self.links = Links(db, self.resources)
        self.graph = Graph(db)
        self.held = Held(db)
        self.names = Names(db)
        self.staleness = Staleness(db)
        self.ledger = Ledger(db)
        self.objects = Objects(str(self.state_folder))
        self.tree = Tree(str(root), db, self.objects, warn)
        self.checks_originals = False
        """Whether `has_original` reads an object, and does not take it on trust."""
        self._opened_during_a_run = False
        self._committed = time.monotonic()

    @cached_property
    def frontier(self) -> Frontier:
        return Frontier(self._db)

    def duplicate_counter(self) -> DuplicateCounter:
        return DuplicateCounter(self._db)

    def use_umask(self, umask: int | None) -> None:
        """From now on, what is written gets the permissions that `umask` leaves."""
        self.tree.umask = umask
        for path in (self.state_folder, *self.root.glob(f"{RECORD}*")):
            apply_umask(path, umask)

    def _apply_umask_to_state(self) -> None:
        """Until now, the permissions of the state folder itself have stood for those of what is in it."""
        if self.tree.umask is not None:
            for path in self.state_folder.iterdir():
                if path.name != DISPLACED:
                    apply_umask_below(path, self.tree.umask)

    def commit(self) -> None:
        self.tree.commit()
        self._committed = time.monotonic()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed > _COMMIT_SECONDS:
            self.commit()

    def as_served(self, resource: Resource, *, thorough: bool = False) -> str | None:
        """The path of the resource's file, if that is still the original."""
        file = self.tree.get(resource.copy.name)
        is_original = file and file.hash == resource.response.hash and self.tree.is_intact(file, thorough=thorough)
        return self.tree.location(resource.copy.name) if is_original else None

    def has_original(self, resource: Resource) -> bool:
        if not resource.has_copy:
            return False
        return bool(self.as_served(resource)) or self._has_object(resource, thorough=self.checks_originals)

    def _has_object(self, resource: Resource, *, thorough: bool) -> bool:
        hash = resource.response.hash
        return self.objects.keep_if_sound(hash) if thorough else self.objects.path(hash) is not None

    def original(self, resource: Resource) -> bytes | None:
        """The bytes as served, checked against their hash. None if they are lost."""
        name, hash = resource.copy.name, resource.response.hash
        if path := self.as_served(resource):
            with open(path, "rb", buffering=0) as file:
                data = file.read()
            recorded = self.tree.get(name)
            is_just_written = recorded and recorded.run == self.tree.run and self.is_writable
            if is_just_written or digest(data) == hash:
                return data
            if self.is_writable:
                self.tree.distrust(name)
        found = self.objects.read(hash)
        if found is None and self.is_writable:
            # A damaged object must not pass for the original, or that would never be fetched again.
            self.objects.drop(hash)
        return found

    def keep_original(self, resource: Resource, *, thorough: bool = True) -> bool:
        """Puts the original in the object store, so that the file can go. Returns False if it is lost.

        Unless `thorough`, an object that is there is taken on trust.
        """
        if self._has_object(resource, thorough=thorough):
            return True
        if path := self.as_served(resource, thorough=True):
            self.objects.put_file(resource.response.hash, path)
        return bool(path)

    def collect_garbage(self) -> None:
        """Deletes the objects that are not pinned, held, or the original of a rewritten file."""
        self.commit()
        if (self.state_folder / "snapshots").exists() and not self._db.value("SELECT 1 FROM pins"):
            # The record is newer than the snapshots, and has yet to learn what they need.
            return
        self._db.run("CREATE TEMP TABLE needed (hash TEXT PRIMARY KEY) WITHOUT ROWID")
        self._db.run(
            "INSERT OR IGNORE INTO needed SELECT hash FROM pins UNION ALL SELECT hash FROM held UNION ALL"
            " SELECT urls.hash FROM urls LEFT JOIN files ON path = name"
            " WHERE urls.hash != '' AND files.hash IS NOT urls.hash"
        )
        self.objects.collect(lambda hash: self._db.value("SELECT 1 FROM needed WHERE hash = ?", hash))
        self._db.run("DROP TABLE needed")

    @contextlib.contextmanager
    def request_log(self) -> Iterator[IO[bytes]]:
        """Opens this run's log, which replaces the last run's when the block ends, well or not."""
        with open(temporary := self.objects.temporary(), "wb") as file:
            try:
                yield file
            finally:
                file.close()
                platform.replace(temporary, self.state_folder / LOG)

    def record_damage(self) -> str:
        """Reads the whole record but its scans, and describes the first damage. Empty if there is none."""
        from w3mirpy.store import soundness

        return soundness.record_damage(self._db, self.root)

    def damaged_scans(self) -> Iterator[int]:
        """Yields the id of each resource whose scan cannot be used, negative if that is of its held response."""
        from w3mirpy.store import soundness

        return soundness.damaged_scans(self._db)

    def check_not_overtaken(self) -> None:
        """Raises OvertakenError if a run may have changed files since this store was opened for reading."""
        if not (self._opened_during_a_run or lock.is_locked(self.root)):
            with contextlib.closing(Database(self.root, writable=False)) as now:
                if MirrorState(now).run_number == self.state.run_number:
                    return
        raise OvertakenError(
            f"an update changed the mirror in {self.root} while it was being read; try again when that has ended"
        ) from None


@contextlib.contextmanager
def _explaining(root: Path) -> Iterator[None]:
    """Turns the errors of the disk into MirrorError."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = platform.readable(error.filename2 or error.filename or root)
        raise MirrorError(f"{place}: {error.strerror or error}") from error
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
            raise
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise database.damaged_record(root, str(error)) from error
        raise MirrorError(f"{root / RECORD}: {error}") from error


@contextlib.contextmanager
def _opened(root: Path, *, writable: bool) -> Iterator[Database]:
    """Code that reads the record trusts it, so damage can raise anything.

    After an unforeseen error the record is therefore examined. If it is sound, the error is a bug, and goes on.
    """
    try:
        db = Database(root, writable=writable)
    except UnicodeDecodeError as error:
        raise database.damaged_record(root, "its schema cannot be read") from error
    with contextlib.closing(db):
        try:
            yield db
        except (W3mirError, OSError, StoppedError):
            raise
        except Exception as error:
            from w3mirpy.store import soundness

            if _is_disk_trouble(error):
                raise
            if writable:
                db.roll_back()
            if problem := soundness.record_damage(db, root):
                raise database.damaged_record(root, problem) from error
            if next(soundness.damaged_scans(db), None):
                raise DamageError(
                    f"{root / RECORD} is damaged; run w3mir verify and then w3mir to repair it"
                ) from error
            raise


def _is_disk_trouble(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY"))


@contextlib.contextmanager
def reading(root: Path, *, brief: bool = False) -> Iterator[Store]:
    """Gives the record as it is at this instant. It writes nothing in the mirror, and is in no run's way.

    The store is a private copy, unless the block is `brief`: a few queries that wait for nobody. Damage and disk errors
    inside the block become MirrorError, or OvertakenError if an update explains them.
    """
    with _explaining(root):
        if not database.is_mirror(root):
            raise MirrorError(
                f"there is no mirror in {root}: it has no {RECORD}; w3mir import reads other tools' copies"
            )
        if database.is_old_mirror(root):
            raise MirrorError(f"{root} is a mirror of w3mir 1.0.10; run w3mir or w3mfix there once to adopt it")
        database.check_format(root)
        was_locked = lock.is_locked(root)
        with _opened(root, writable=False) as db:
            was_locked = was_locked or lock.is_locked(root)
            if not brief:
                db.detach()
            store = Store(root, db, lambda message: None)
            store._opened_during_a_run = was_locked
            try:
                yield store
            except (DamageError, FileNotFoundError):
                store.check_not_overtaken()
                raise


@contextlib.contextmanager
def writing(root: Path, warn: Callable[[str], None], umask: int | None = None) -> Iterator[Store]:
    """Locks the mirror, making it if need be, and commits if the block ends well."""
    with _explaining(root):
        database.check_format(root)
        state = root / STATE
        make_folders(state, umask)
        with contextlib.closing(lock.lock(root)):
            if not (state / ".gitignore").exists() or not (state / ".gitignore").stat().st_size:
                write_whole(state / ".gitignore", [b"*\n"])
            if database.is_old_mirror(root):
                (state / OLD_STATE).mkdir(exist_ok=True)
                for name in (".redirs", RECORD):
                    with contextlib.suppress(FileNotFoundError):
                        platform.replace(root / name, state / OLD_STATE / name[1:])
            with _opened(root, writable=True) as db:
                store = Store(root, db, warn)
                store.use_umask(umask)
                store.tree.recover()
                repairs.begin_repairs(store)
                try:
                    yield store
                    store.commit()
                    # The first commit renamed the last files. This one records that no rename is pending.
                    store.commit()
                finally:
                    store._apply_umask_to_state()
