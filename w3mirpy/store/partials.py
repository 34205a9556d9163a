"""The folder of downloads that were cut, so that a later try or run can continue them."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from w3mirpy.base.shapes import has_type
from w3mirpy.store.objects import digest, discard

_NOTE = ".json"


class Partial(NamedTuple):
    """What is known of a cut download."""

    validator: str = ""
    """The ETag or date that it was begun under. Without one it cannot be continued."""
    total: int | None = None
    size: int = 0
    """How many bytes are on disk."""


def _name(key: str) -> str:
    return digest(key.encode())[:32]


class Partials:
    """Downloads are filed by their resource's key. Threads may share it, each with keys of its own."""

    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / "partial"
        self._folder.mkdir(exist_ok=True)
        self._present = set(os.listdir(self._folder))

    def path(self, key: str) -> Path:
        return self._folder / _name(key)

    def _note(self, key: str) -> Path:
        return self._folder / (_name(key) + _NOTE)

    def find(self, key: str) -> Partial:
        if self._present and _name(key) in self._present:
            with contextlib.suppress(OSError, ValueError, TypeError):
                validator, total = json.loads(self._note(key).read_bytes())
                found = Partial(validator, total, self.path(key).stat().st_size)
                if has_type(found, Partial) and found.validator.isprintable():
                    return found
        return Partial()

    def begin(self, key: str, validator: str, total: int | None) -> IO[bytes]:
        """Opens a new file for a download. The caller closes it."""
        self._present.add(_name(key))
        # The old bytes must be gone before the new note vouches for the file.
        self.path(key).write_bytes(b"")
        self._note(key).write_bytes(json.dumps([validator, total]).encode())
        return self.reopen(key)

    def reopen(self, key: str) -> IO[bytes]:
        """Opens a download's file to read it and add to it. The caller closes it."""
        return open(self.path(key), "a+b", buffering=0)

    def finish(self, key: str) -> Path:
        """The download is whole, and its file is now the caller's."""
        discard(str(self._note(key)))
        return self.path(key)

    def forget(self, key: str) -> None:
        if self._present and _name(key) in self._present:
            discard(str(self._note(key)))
            discard(str(self.path(key)))

    def clear(self, spared_keys: Iterable[str]) -> None:
        if names := os.listdir(self._folder):
            spared = set(map(_name, spared_keys))
            for name in names:
                if name.removesuffix(_NOTE) not in spared:
                    discard(str(self._folder / name))
