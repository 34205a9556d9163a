"""The text of a snapshot: a head of `Name: value` lines, an empty line, and a line of JSON for each URL.

The lines for all URLs of a snapshot are its listing. A manifest has the hash of that listing, but as a rule holds only
the lines that differ from the snapshot before, so that it stays small and can still be signed as a plain file.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.text import counted
from w3mirpy.scope import urls
from w3mirpy.store.history import ScratchLines

_TITLE, _FORMAT = "w3mir snapshot manifest, format ", 1
_HASH = re.compile("[0-9a-f]{64}")
_ESCAPING_NAME = re.compile(r"(?i)\0|(?:^|/)\.{0,2}(?:/|$)|^\.(?:w3mir|referers|git)(?:/|$)")


class SnapshotEntry(NamedTuple):
    """What the site said at one URL: a body, a redirect, or that it is gone.

    The names and the order of the fields are those of the stored line.
    """

    url: str
    time: str = ""
    """When it was first seen to say so."""
    status: int = 0
    sha256: str = ""
    size: int = 0
    type: str = ""
    charset: str = ""
    filename: str = ""
    name: str = ""
    redirect: str = ""
    adopted: bool = False
    """The bytes are a file of w3mir 1.0.10, not what the server sent."""
    gone: bool = False

    @property
    def key(self) -> str:
        return urls.identity(self.url)

    @property
    def line(self) -> str:
        return (
            json.dumps({name: value for name, value in self._asdict().items() if value}, separators=(",", ":")) + "\n"
        )

    @classmethod
    def parse(cls, line: str) -> "SnapshotEntry":
        """Reads a stored line. Raises ValueError if it is malformed, or names a file outside the mirror."""
        try:
            entry = cls(**json.loads(line))
            if not entry.gone:
                datetime.fromisoformat(entry.time)
        except (TypeError, ValueError, RecursionError):
            entry = cls("")
        if (
            list(map(type, entry)) != _FIELD_TYPES
            or not entry.url.startswith(urls.SCHEMES)
            or (entry.sha256 and not _HASH.fullmatch(entry.sha256))
            or (entry.name and _ESCAPING_NAME.search(entry.name))
        ):
            raise ValueError("a line of it is malformed")
        return entry


_FIELD_TYPES = list(map(type, SnapshotEntry("")))


class Completeness(StrEnum):
    """Whether a snapshot has everything that the site had."""

    COMPLETE = "complete"
    PARTIAL = "partial"


class Coverage(StrEnum):
    """Which lines of the listing a manifest holds."""

    ALL = "all"
    CHANGES = "changes"


class ManifestHead(NamedTuple):
    """The first lines of a manifest. The names and the order of the fields are the stored ones."""

    snapshot: int
    time: str
    site: str
    """The prefixes of the scope."""
    run: str
    """A word of `Completeness`."""
    documents: int
    added: int
    changed: int
    gone: int
    lists: str
    """A word of `Coverage`."""
    listing_sha256: str
    config_sha256: str
    previous_sha256: str

    @property
    def is_partial(self) -> bool:
        return self.run != Completeness.COMPLETE

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time).astimezone()

    @property
    def tally(self) -> str:
        return f"{counted(self.documents, 'URL')}; {self.added:,} added, {self.changed:,} changed, {self.gone:,} gone"

    @property
    def text(self) -> str:
        fields = "".join(f"{_label(name)}: {value}\n" for name, value in self._asdict().items())
        return f"{_TITLE}{_FORMAT}\n{fields}\n"

    @classmethod
    def read(cls, path: Path) -> "ManifestHead":
        """Reads the head of the manifest at `path`. Raises ValueError if it is malformed."""
        with path.open(encoding="ascii", errors="replace", newline="\n") as file:
            if (title := file.readline()) != f"{_TITLE}{_FORMAT}\n":
                if re.fullmatch(rf"{_TITLE}[1-9]\d*\n", title):
                    raise ValueError("its manifest needs a newer w3mir, or was altered")
                raise ValueError("its manifest is malformed")
            fields = {}
            while line := file.readline().strip():
                label, _, value = line.partition(": ")
                fields[label] = value
        try:
            head = cls._make(kind(fields[_label(name)]) for name, kind in cls.__annotations__.items())
            if head.moment and _HASH.fullmatch(head.config_sha256):
                return head
        except (KeyError, ValueError, OverflowError):
            pass
        raise ValueError("its manifest is malformed")


def _label(name: str) -> str:
    return name.title().replace("_Sha", "-SHA")


def entries_in(path: Path) -> Iterator[SnapshotEntry]:
    """Yields the entries of a manifest or of a listing file. Raises ValueError for a malformed one."""
    with path.open(encoding="ascii", errors="replace", newline="\n") as file:
        for line in file:
            if line.startswith("{"):
                yield SnapshotEntry.parse(line)


class SnapshotListing:
    """One entry for each document, in the order of their URLs. A large listing is kept on disk."""

    def __init__(self, entries: Iterable[SnapshotEntry] = ()) -> None:
        self._lines = ScratchLines()
        for entry in entries:
            self.put(entry)

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[SnapshotEntry]:
        return map(SnapshotEntry.parse, self.lines())

    def put(self, entry: SnapshotEntry) -> None:
        """Adds the entry, in place of any other for its URL."""
        self._lines.put(entry.key, entry.line)

    def apply(self, entry: SnapshotEntry) -> None:
        """Puts the entry, or drops its URL if the entry says that it is gone."""
        if entry.gone:
            self._lines.drop(entry.key)
        else:
            self.put(entry)

    def get(self, key: str) -> SnapshotEntry | None:
        line = self._lines.get(key)
        return SnapshotEntry.parse(line) if line else None

    def lines(self) -> Iterator[str]:
        return (line for _, line in self._lines.items())

    def differences(self, later: "SnapshotListing") -> Iterator[tuple[SnapshotEntry | None, SnapshotEntry | None]]:
        """Yields the entry here and the entry in `later` wherever they differ. Those that are gone come last."""
        for key, line in later._lines.items():
            if self._lines.get(key) != line:
                yield self.get(key), SnapshotEntry.parse(line)
        for key, line in self._lines.items():
            if not later._lines.get(key):
                yield SnapshotEntry.parse(line), None

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line.encode())
        return digest.hexdigest()
