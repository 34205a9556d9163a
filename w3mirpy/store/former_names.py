"""Remembers who had which of the contested names, so that a directive that is changed back gives the same tree.

The first to claim a name keeps it, and the record does not say who came first. Without these notes nothing is lost, but
two namesakes may trade places.
"""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.files import write_whole
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import digest, discard
from w3mirpy.store.state_model import Signature
from w3mirpy.store.store import Store

_FOLDER = "former-names"


class FormerName(NamedTuple):
    key: str
    wanted: str
    name: str


def _path(store: Store, names_signature: Signature) -> Path:
    return store.state_folder / _FOLDER / f"{digest(json.dumps(names_signature).encode())[:16]}.jsonl"


def _contested(store: Store) -> Iterator[Resource]:
    """Owners come before those that share their files."""
    for owner in store.queries.file_owners():
        sharers = list(store.queries.sharers_of(owner.id))
        if sharers or owner.copy.name != owner.copy.wanted:
            yield from (owner, *sharers)


def remember(store: Store, names_signature: Signature) -> None:
    """Notes the names as they are now, which were given under this signature."""
    path = _path(store, names_signature)
    names = (FormerName(each.key, each.copy.wanted, each.copy.name) for each in _contested(store))
    if first := next(names, None):
        path.parent.mkdir(exist_ok=True)
        write_whole(path, (json.dumps(name).encode() + b"\n" for name in itertools.chain([first], names)))
    else:
        discard(str(path))


def recall(store: Store, names_signature: Signature) -> Iterator[FormerName]:
    """What was noted when the mirror last left this signature, as far as it can be read."""
    with (
        contextlib.suppress(FileNotFoundError, ValueError, TypeError),
        _path(store, names_signature).open("rb") as file,
    ):
        for line in file:
            former = FormerName(*map(str, json.loads(line)))
            if not any(part.startswith(".") or not part for part in former.name.split("/")):
                yield former
