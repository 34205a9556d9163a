"""The snapshots that a mirror has, each a folder under `.w3mir/snapshots/`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from pathlib import Path

from w3mirpy.base.errors import DamageError, MirrorError
from w3mirpy.outputs.history.config import SnapshotConfig
from w3mirpy.outputs.history.manifest import Coverage, ManifestHead, SnapshotListing, entries_in
from w3mirpy.outputs.seals import signing
from w3mirpy.store.objects import file_digest
from w3mirpy.store.store import Store

FOLDER, MANIFEST, LISTING = "snapshots", "manifest", "listing"
NONE_YET = "this mirror has no snapshots. Add 'History: on' to its config, and run w3mir"


class Snapshots:
    """Reads a mirror's snapshots by number. Its methods raise DamageError for a damaged one.

    `numbers` are those that are kept: from the first in the ledger on. A folder with a lower number is what a killed
    pruning left.
    """

    def __init__(self, store: Store) -> None:
        self.store, self.ledger = store, store.ledger
        names = os.listdir(store.state_folder / FOLDER) if (store.state_folder / FOLDER).is_dir() else []
        self.on_disk = sorted(int(name) for name in names if re.fullmatch("[1-9][0-9]{0,6}", name))
        known = self.ledger.numbers() or self.on_disk
        self.numbers = range(1, 1)
        if known:
            self.numbers = range(known[0], max([known[-1], *self.on_disk]) + 1)

    def folder(self, number: int) -> Path:
        return self.store.state_folder / FOLDER / str(number)

    @contextmanager
    def reading(self, number: int) -> Iterator[Path]:
        """Gives the snapshot's folder. What goes wrong inside the block becomes DamageError."""
        try:
            yield self.folder(number)
        except FileNotFoundError as error:
            name = Path(error.filename).name
            what = "is missing" if not self.folder(number).exists() else f"is damaged: its {name} is missing"
            raise DamageError(f"snapshot {number} {what}") from None
        except (ValueError, IsADirectoryError, NotADirectoryError) as error:
            raise DamageError(f"snapshot {number} is damaged: {error}") from None

    def head(self, number: int) -> ManifestHead:
        with self.reading(number) as folder:
            head = ManifestHead.read(folder / MANIFEST)
            if head.snapshot != number:
                raise ValueError(f"its manifest is that of snapshot {head.snapshot}")
            return head

    def check_files(self, number: int) -> None:
        """Checks the manifest and its seal files against the hashes in the ledger."""
        with self.reading(number) as folder:
            for name, hash in self.ledger.hashes(number).items():
                if file_digest(str(folder / name)) != hash:
                    raise ValueError(f"its {name} was altered")

    def check_seal(self, number: int) -> str:
        """Returns who signed the snapshot and when it was dated, or nothing if it has no seal."""
        with self.reading(number) as folder:
            paths = {suffix: folder / (MANIFEST + suffix) for suffix in signing.SUFFIXES}
            files = {suffix: path.read_bytes() for suffix, path in paths.items() if path.exists()}
            return signing.check_seal(folder / MANIFEST, files)

    def note_files(self, number: int) -> None:
        """Enters the hashes of the manifest and its seal files in the ledger."""
        paths = (self.folder(number) / (MANIFEST + suffix) for suffix in ("", *signing.SUFFIXES))
        self.ledger.note(number, {path.name: file_digest(str(path)) for path in paths if path.is_file()})

    def base(self, number: int) -> int:
        """Returns the nearest snapshot, at or before this one, that lists everything."""
        while self.head(number).lists != Coverage.ALL and not (self.folder(number) / LISTING).exists():
            if number == self.numbers[0]:
                raise DamageError(f"snapshot {number} is damaged: its {LISTING} is missing")
            number -= 1
        return number

    def files_with_entries(self, number: int) -> list[Path]:
        """Returns the snapshot's listing, if that is a file of its own, and its manifest."""
        folder = self.folder(number)
        if (folder / LISTING).exists():
            return [folder / LISTING, folder / MANIFEST]
        return [folder / MANIFEST]

    def listing(self, number: int) -> SnapshotListing:
        """Returns all entries of the snapshot, checked against its manifest."""
        self.check_files(number)
        listing = SnapshotListing()
        for step in range(self.base(number), number + 1):
            with self.reading(step):
                for entry in entries_in(self.files_with_entries(step)[0]):
                    listing.apply(entry)
        if listing.sha256() != self.head(number).listing_sha256:
            raise DamageError(
                f"snapshot {number} is damaged: its listing, or a manifest that it builds on, was altered"
            )
        return listing

    def objects(self, number: int) -> Iterator[tuple[str, str]]:
        """Yields the hash of each object that this snapshot's own files name, and what it is."""
        yield self.head(number).config_sha256, "the config"
        with self.reading(number):
            for path in self.files_with_entries(number):
                yield from ((entry.sha256, entry.url) for entry in entries_in(path) if entry.sha256)

    def hashes_in(self, number: int) -> Iterator[str]:
        """Yields whatever in the snapshot's files looks like a hash.

        That way, damage to those files costs no object that is sound.
        """
        for path in filter(Path.is_file, self.files_with_entries(number)):
            with path.open(encoding="ascii", errors="replace") as file:
                for line in file:
                    yield from re.findall("[0-9a-f]{64}", line)

    def config(self, number: int) -> SnapshotConfig:
        """Returns the config that the snapshot was taken with."""
        if (data := self.store.objects.read(self.head(number).config_sha256)) is None:
            raise DamageError(f"snapshot {number} is damaged: the copy of the config is missing or altered")
        return SnapshotConfig.from_bytes(data)

    def find(self, name: str) -> int:
        """Returns the snapshot that a number, a date or `latest` names. Raises MirrorError if there is none."""
        if not self.numbers:
            raise MirrorError(NONE_YET)
        first, last = self.numbers[0], self.numbers[-1]
        if name == "latest":
            return last
        if re.fullmatch("[0-9]{1,7}", name):
            if int(name) in self.numbers:
                return int(name)
            kept = f"there are {first} to {last}" if first < last else f"there is only {first}"
            any_more = " any more" if 0 < int(name) < first else ""
            raise MirrorError(f"there is no snapshot {name}{any_more}; {kept}")
        until = _end_of(name)
        for number in reversed(self.numbers):
            if (moment := self.head(number).moment) <= until:
                return number
        raise MirrorError(f"there is no snapshot on or before {name}; the first is of {moment:%Y-%m-%d %H:%M}")


def _end_of(name: str) -> datetime:
    """In local time, unless `name` gives a zone."""
    with suppress(ValueError, OverflowError, OSError):
        try:
            moment = datetime.combine(date.fromisoformat(name), time(23, 59, 59))
        except ValueError:
            moment = datetime.fromisoformat(name)
        return moment.astimezone()
    raise MirrorError(f"there is no snapshot '{name}'; name one by its number, a date such as 2026-03-31, or 'latest'")
