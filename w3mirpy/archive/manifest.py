"""The text of a snapshot: a head of `Name: value` lines, an empty line, and a line of JSON for each URL.

The lines for all URLs of a snapshot are its listing. A manifest has the hash of that listing, but as a rule holds only
the lines that differ from the snapshot before, so that it stays small and can still be signed as a plain file.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from w3mirpy.scope import urls
from w3mirpy.store.history import Shelf
from w3mirpy.text import counted

_TITLE, _FORMAT = "w3mir snapshot manifest, format ", 1
_HASH = re.compile("[0-9a-f]{64}")
_ESCAPING_NAME = re.compile(r"(?i)\0|(?:^|/)\.{0,2}(?:/|$)|^\.(?:w3mir|referers|git)(?:/|$)")


def time_text(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Item(NamedTuple):
    """What the site said at one URL: a body, a redirect, or that it is gone."""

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
    def parse(cls, line: str) -> "Item":
        try:
            item = cls(**json.loads(line))
            if not item.gone:
                datetime.fromisoformat(item.time)
        except (TypeError, ValueError, RecursionError):
            item = cls("")
        if (
            list(map(type, item)) != _ITEM_TYPES
            or not item.url.startswith(urls.SCHEMES)
            or (item.sha256 and not _HASH.fullmatch(item.sha256))
            or (item.name and _ESCAPING_NAME.search(item.name))
        ):
            raise ValueError("a line of it is malformed")
        return item


_ITEM_TYPES = list(map(type, Item("")))


class Head(NamedTuple):
    snapshot: int
    time: str
    site: str
    """The prefixes of the scope."""
    run: str
    """`complete` or `partial`."""
    documents: int
    added: int
    changed: int
    gone: int
    lists: str
    """`all` or `changes`."""
    listing_sha256: str
    config_sha256: str
    previous_sha256: str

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
    def read(cls, path: Path) -> "Head":
        with path.open(encoding="ascii", errors="replace", newline="\n") as file:
            if (title := file.readline()) != f"{_TITLE}{_FORMAT}\n":
                newer = re.fullmatch(rf"{_TITLE}[1-9]\d*\n", title)
                raise ValueError("its manifest " + ("needs a newer w3mir, or was altered" if newer else "is malformed"))
            fields = dict(line.rstrip("\n").partition(": ")[::2] for line in iter(lambda: file.readline().strip(), ""))
        try:
            head = cls._make(kind(fields[_label(name)]) for name, kind in cls.__annotations__.items())
            if head.moment and _HASH.fullmatch(head.config_sha256):
                return head
        except (KeyError, ValueError, OverflowError):
            pass
        raise ValueError("its manifest is malformed")


def _label(name: str) -> str:
    return name.title().replace("_Sha", "-SHA")


def items_in(path: Path) -> Iterator[Item]:
    """Those of a manifest, or of a listing. Raises ValueError for a malformed one."""
    with path.open(encoding="ascii", errors="replace", newline="\n") as file:
        for line in file:
            if line.startswith("{"):
                yield Item.parse(line)


class Listing:
    """Items, one for each document, in the order of their URLs."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._shelf = Shelf()
        for item in items:
            self.put(item)

    def __len__(self) -> int:
        return len(self._shelf)

    def __iter__(self) -> Iterator[Item]:
        return map(Item.parse, self.lines())

    def put(self, item: Item) -> None:
        self._shelf.put(item.key, item.line)

    def apply(self, item: Item) -> None:
        if item.gone:
            self._shelf.drop(item.key)
        else:
            self.put(item)

    def get(self, key: str) -> Item | None:
        line = self._shelf.get(key)
        return Item.parse(line) if line else None

    def lines(self) -> Iterator[str]:
        return (line for _, line in self._shelf.items())

    def differences(self, later: "Listing") -> Iterator[tuple[Item | None, Item | None]]:
        """The item here and the item there, wherever they are not the same. Those that are gone come last."""
        for key, line in later._shelf.items():
            if self._shelf.get(key) != line:
                yield self.get(key), Item.parse(line)
        for key, line in self._shelf.items():
            if not later._shelf.get(key):
                yield Item.parse(line), None

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line.encode())
        return digest.hexdigest()
