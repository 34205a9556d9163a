"""The record's facts about the mirror as a whole."""

from typing import Generic, TypeVar

from w3mirpy.store.database import Database
from w3mirpy.store.format1 import meta

T = TypeVar("T")


class _Stored(Generic[T]):
    """An attribute that is read from the record, and written to it, at each use."""

    def __init__(self, key: meta.Key[T]) -> None:
        self._key = key

    def __get__(self, state: "MirrorState", owner: type) -> T:
        stored = state._db.get(self._key.name)
        return self._key.default() if stored is None else self._key.from_json(stored)

    def __set__(self, state: "MirrorState", value: T) -> None:
        state._db.set(self._key.name, None if value is None else self._key.to_json(value))


class MirrorState:
    def __init__(self, db: Database) -> None:
        self._db = db

    config = _Stored(meta.CONFIG)
    areas = _Stored(meta.AREAS)
    adoption_done = _Stored(meta.ADOPTION_DONE)
    """The files of w3mir 1.0.10 have been taken into the record."""

    run_number = _Stored(meta.RUN_NUMBER)
    """Counts the times that the mirror was opened for writing."""
    pass_number = _Stored(meta.PASS_NUMBER)
    traversal_number = _Stored(meta.TRAVERSAL_NUMBER)
    unfinished_scope = _Stored(meta.UNFINISHED_SCOPE)
    """The scope signature of the pass that is under way. None between passes."""
    applied_scope = _Stored(meta.APPLIED_SCOPE)
    """The scope signature of the last applied pass. None until there has been one."""
    last_run = _Stored(meta.LAST_RUN)
    snapshot_of_last_run = _Stored(meta.SNAPSHOT_OF_LAST_RUN)
    """The number of the snapshot that the last run took. None if it took none."""
    logged_in = _Stored(meta.LOGGED_IN)
    """Some run has had a login, so copies may be private."""

    recognition = _Stored(meta.RECOGNITION)
    full_pass = _Stored(meta.FULL_PASS)
    feed_entries = _Stored(meta.FEED_ENTRIES)
    """By the key of each feed of changes, the date and link of the entries that it had when it was last read."""

    robots_files = _Stored(meta.ROBOTS_FILES)
    """By origin."""
    paces = _Stored(meta.PACES)
    """For each host that has asked us to slow down, the seconds between requests."""

    names_signature = _Stored(meta.NAMES_SIGNATURE)
    disk_rules = _Stored(meta.DISK_RULES)
    """What the disk demanded of native names when they were filed, beyond what Linux does."""
    files_signature = _Stored(meta.FILES_SIGNATURE)
    prerendered_signature = _Stored(meta.PRERENDERED_SIGNATURE)
    """The files signature that pages were pre-rendered under. None once they have been checked."""
    prerendered_absent = _Stored(meta.PRERENDERED_ABSENT)
    """The keys that those pages take to have no copy."""
    fix_unfinished = _Stored(meta.FIX_UNFINISHED)

    offline_fingerprint = _Stored(meta.OFFLINE_FINGERPRINT)
    """Changes when `Fixup: offline` would edit pages differently."""
    offline_notes = _Stored(meta.OFFLINE_NOTES)
    script_findings = _Stored(meta.SCRIPT_FINDINGS)
