"""The snapshots that a mirror has, each a folder under `.w3mir/snapshots/`."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from w3mirpy.archive import signing
from w3mirpy.archive.manifest import Head, Listing, items_in
from w3mirpy.errors import MirrorError
from w3mirpy.store.history import Ledger
from w3mirpy.store.objects import file_digest
from w3mirpy.store.store import Store

FOLDER, MANIFEST, LISTING = "snapshots", "manifest", "listing"
NONE_YET = "this mirror has no snapshots. Add 'History: on' to its config, and run w3mir"


class DamageError(MirrorError):
    pass


class Snapshots:
    """Those from the first in the ledger on are kept. A lower folder is what a killed pruning left."""

    def __init__(self, store: Store) -> None:
        self.store, self.ledger = store, Ledger(store.db)
        names = os.listdir(store.state / FOLDER) if (store.state / FOLDER).is_dir() else []
        self.on_disk = sorted(int(name) for name in names if re.fullmatch("[1-9][0-9]{0,6}", name))
        known = self.ledger.numbers() or self.on_disk
        self.numbers = range(known[0], max(known[-1:] + self.on_disk) + 1) if known else range(1, 1)

    def folder(self, number: int) -> Path:
        return self.store.state / FOLDER / str(number)

    @contextmanager
    def reading(self, number: int) -> Iterator[Path]:
        """The snapshot's folder. What goes wrong inside the block becomes DamageError."""
        try:
            yield self.folder(number)
        except FileNotFoundError as error:
            name = Path(error.filename).name
            what = "is missing" if not self.folder(number).exists() else f"is damaged: its {name} is missing"
            raise DamageError(f"snapshot {number} {what}") from None
        except (ValueError, IsADirectoryError, NotADirectoryError) as error:
            raise DamageError(f"snapshot {number} is damaged: {error}") from None

    def head(self, number: int) -> Head:
        with self.reading(number) as folder:
            head = Head.read(folder / MANIFEST)
            if head.snapshot != number:
                raise ValueError(f"its manifest is that of snapshot {head.snapshot}")
            return head

    def check_files(self, number: int) -> None:
        with self.reading(number) as folder:
            for name, hash in self.ledger.hashes(number).items():
                if file_digest(str(folder / name)) != hash:
                    raise ValueError(f"its {name} was altered")

    def check_seal(self, number: int) -> str:
        with self.reading(number) as folder:
            paths = {suffix: folder / (MANIFEST + suffix) for suffix in signing.SUFFIXES}
            files = {suffix: path.read_bytes() for suffix, path in paths.items() if path.exists()}
            return signing.check_seal(folder / MANIFEST, files)

    def note_files(self, number: int) -> None:
        paths = (self.folder(number) / (MANIFEST + suffix) for suffix in ("", *signing.SUFFIXES))
        self.ledger.note(number, {path.name: file_digest(str(path)) for path in paths if path.is_file()})

    def base(self, number: int) -> int:
        """The nearest snapshot, at or before this one, that lists everything."""
        while self.head(number).lists != "all" and not (self.folder(number) / LISTING).exists():
            if number == self.numbers[0]:
                raise DamageError(f"snapshot {number} is damaged: its {LISTING} is missing")
            number -= 1
        return number

    def files_with_items(self, number: int) -> list[Path]:
        """Its listing, if that is a file of its own, and its manifest."""
        folder = self.folder(number)
        return [folder / LISTING] * (folder / LISTING).exists() + [folder / MANIFEST]

    def listing(self, number: int) -> Listing:
        """Checked against the manifest. Raises DamageError."""
        self.check_files(number)
        listing = Listing()
        for step in range(self.base(number), number + 1):
            with self.reading(step):
                for item in items_in(self.files_with_items(step)[0]):
                    listing.apply(item)
        if listing.sha256() != self.head(number).listing_sha256:
            raise DamageError(
                f"snapshot {number} is damaged: its listing, or a manifest that it builds on, was altered"
            )
        return listing

    def objects(self, number: int) -> Iterator[tuple[str, str]]:
        """The hash of each object that this snapshot's own files name, and what it is."""
        yield self.head(number).config_sha256, "the config"
        with self.reading(number):
            for path in self.files_with_items(number):
                yield from ((item.sha256, item.url) for item in items_in(path) if item.sha256)

    def hashes_in(self, number: int) -> Iterator[str]:
        """Whatever in the snapshot's files looks like a hash, so that damage to them costs no object that is sound."""
        for path in filter(Path.is_file, self.files_with_items(number)):
            with path.open(encoding="ascii", errors="replace") as file:
                for line in file:
                    yield from re.findall("[0-9a-f]{64}", line)

    def config(self, number: int) -> dict[str, Any]:
        if (data := self.store.objects.read(self.head(number).config_sha256)) is None:
            raise DamageError(f"snapshot {number} is damaged: the copy of the config is missing or altered")
        return dict(json.loads(data))

    def find(self, name: str) -> int:
        """The snapshot that a number, a date or `latest` names."""
        if not self.numbers:
            raise MirrorError(NONE_YET)
        first, last = self.numbers[0], self.numbers[-1]
        if name == "latest":
            return last
        if re.fullmatch("[0-9]{1,7}", name):
            if int(name) in self.numbers:
                return int(name)
            kept = f"there are {first} to {last}" if first < last else f"there is only {first}"
            raise MirrorError(f"there is no snapshot {name}{' any more' * (0 < int(name) < first)}; {kept}")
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


def write_durably(path: Path, *parts: Iterable[bytes]) -> None:
    """The file is whole or absent at any instant."""
    with (draft := path.with_name("draft")).open("wb") as file:
        for part in parts:
            file.writelines(part)
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, path)
