"""A whole run of `w3mir disc`."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from w3mirpy.archive.signing import check_key, seal
from w3mirpy.config.settings import Settings
from w3mirpy.disc import names, output
from w3mirpy.disc.book import Book
from w3mirpy.disc.compose import Composer
from w3mirpy.disc.items import OWN_FOLDER, Item, Scratch
from w3mirpy.disc.search.index import LEAST_ROOM
from w3mirpy.errors import MirrorError
from w3mirpy.events import Observer
from w3mirpy.helpers import Helpers
from w3mirpy.store.database import RECORD, STATE
from w3mirpy.store.store import Store
from w3mirpy.text import counted, human_size
from w3mirpy.verify import sums
from w3mirpy.verify.mirror import is_fixed

_SHELF_TITLE = "Offline library"


class Made(NamedTuple):
    path: Path
    files: int
    size: int
    """As an image, if a medium was named."""
    problem: str
    """Why it lacks a signature or timestamp that the config asks for."""


def _books(stores: Sequence[Store], observer: Observer) -> Iterator[Book]:
    for store, folder in zip(stores, names.folder_names(store.root.resolve() for store in stores), strict=True):
        book = Book(store, folder)
        names.check_portable(book.paths)
        for item in book.items:
            # Reading would find these too, but perhaps only after gigabytes.
            if not os.path.isfile(item.source):
                raise item.fault("is missing")
            if os.path.getsize(item.source) != item.size:
                raise item.fault("is damaged or was edited")
        if not is_fixed(store):
            observer.warning(f"the links in {store.root} are not all made local yet; run w3mfix there first")
        yield book


def _check_target(target: Path, stores: Sequence[Store]) -> None:
    for store in stores:
        if (place := target.resolve()).is_relative_to(root := store.root.resolve()):
            name = place.relative_to(root).as_posix()
            if store.tree.get(name) or name.partition("/")[0] in (RECORD, STATE):
                raise MirrorError(f"cannot write {target}: it is part of the mirror")
    output.check_replaceable(target)


def _sealed(items: list[Item], settings: Settings | None, scratch: Scratch) -> tuple[list[Item], str]:
    if not settings:
        return items, ""
    made = seal(next(item for item in items if item.path == sums.NAME).read(), settings)
    return [*items, *(scratch.item(sums.NAME + suffix, data) for suffix, data in made.files.items())], made.problem


def _size(file: Path, items: list[Item], kind: str, capacity: int | None) -> int:
    if capacity and kind != ".iso":
        from w3mirpy.disc.iso import image_size

        return image_size(items)
    return file.stat().st_size if kind else sum(item.size for item in items)


def _mention_large_index(books: Sequence[Book], discs: list[list[Item]], observer: Observer) -> None:
    index = sum(item.size for items in discs for item in items if item.path.startswith(f"{OWN_FOLDER}/search/"))
    share = index / max(1, sum(item.size for book in books for item in book.items))
    if share > 0.15 and index > 2 * LEAST_ROOM * len(discs):
        observer.warning(
            f"the search index is {share:.0%} of the mirror's size, as the text has so many distinct words"
        )


def make_discs(
    out: Path,
    stores: Sequence[Store],
    observer: Observer,
    *,
    capacity: int | None = None,
    label: str = "",
    sealing: Settings | None = None,
) -> list[Made]:
    """`sealing` names the key and the timestamp authority. Raises MirrorError, and then leaves nothing behind."""
    if sealing:
        check_key(sealing)
    _check_target(out, stores)
    books, kind = list(_books(stores, observer)), output.kind_of(out)
    title = label or (books[0].title if len(books) == 1 else _SHELF_TITLE)
    total = sum(item.size for book in books for item in book.items)
    with output.scratch_beside(out) as scratch:
        output.check_room(out, total)
        observer.notice(f"indexing {counted(sum(len(book.searchable) for book in books), 'document')}")
        with contextlib.closing(Helpers()) as helpers:
            discs = Composer(books, title, scratch, helpers, observer.warning).discs(capacity, bool(sealing))
        _mention_large_index(books, discs, observer)
        targets = [out] if len(discs) == 1 else [output.numbered(out, at + 1) for at in range(len(discs))]
        for target in targets:
            _check_target(target, stores)
        finished, made = [], []
        for number, (target, items) in enumerate(zip(targets, discs, strict=True), 1):
            items, problem = _sealed(items, sealing, scratch)
            observer.notice(f"writing {target.name}, {human_size(sum(item.size for item in items))}")
            volume = label or (books[0].folder if len(books) == 1 else title)
            # The number must survive in the 16 characters that Joliet has for a label.
            volume = volume if len(discs) == 1 else f"{volume[: 15 - len(str(number))]} {number}"
            finished.append(scratch.new_path())
            output.write(finished[-1], kind, items, volume, max(book.copied for book in books))
            made.append(Made(target, len(items), _size(finished[-1], items, kind, capacity), problem))
            if capacity and made[-1].size > capacity:
                raise MirrorError(f"cannot write {target}: its signature and timestamp are too large for the medium")
        for each, target in zip(finished, targets, strict=True):
            output.put_in_place(each, target)
    for earlier in (out, output.numbered(out, len(discs) + 1)):
        if earlier not in targets and earlier.exists():
            observer.warning(f"{earlier.name} was there before, and is not part of what was made now")
    return made
