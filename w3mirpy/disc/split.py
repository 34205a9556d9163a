"""Shares files out among discs, so that each page has what it needs on its own disc."""

import sys
from collections.abc import Mapping, Sequence

from w3mirpy.disc.book import Book
from w3mirpy.disc.items import Item
from w3mirpy.disc.relink import Relinker
from w3mirpy.errors import MirrorError
from w3mirpy.links import media
from w3mirpy.scope import roles
from w3mirpy.text import human_size
from w3mirpy.verify import local

_SECTOR = 2048
_ENTRIES = 400
"""About what a file takes in the directories and in SHA256SUMS, without its name."""


class Splitter:
    def __init__(
        self, books: Sequence[Book], items: Mapping[str, Item], relinker: Relinker, index_share: float
    ) -> None:
        self._books, self._items = books, items
        self._costs = {
            path: item.size + -item.size % _SECTOR + _ENTRIES + 4 * len(path) for path, item in items.items()
        }
        self._needs: dict[str, tuple[str, ...]] = {}
        self._wishes: dict[str, tuple[str, ...]] = {}
        """Files that its scripts may load. They go along if there is room."""
        for book in books:
            for path in book.searchable:
                self._costs[path] += int(index_share * min(items[path].size, 4 << 20))
            for path in book.paths:
                self._note_needs(book, path, relinker)

    def _note_needs(self, book: Book, path: str, relinker: Relinker) -> None:
        needs = {book.script_copies[path]} if path in book.script_copies else set()
        for link in relinker.scan(self._items[path]).links:
            target = local.target_of(link) or ""
            if target in self._items and (link.role & roles.REQUISITE or target in book.placeholders):
                needs.add(sys.intern(target))
        if needs:
            self._needs[path] = tuple(needs)
        if wishes := book.loaded_by(path):
            self._wishes[path] = tuple(map(sys.intern, wishes))

    def _reached(self, path: str, *graphs: Mapping[str, tuple[str, ...]]) -> set[str]:
        reached, waiting = {path}, [path]
        while waiting:
            at = waiting.pop()
            waiting += (new := {target for graph in graphs for target in graph.get(at, ())} - reached)
            reached |= new
        return reached

    def _cost(self, paths: set[str]) -> int:
        return sum(self._costs[path] for path in paths)

    def _bundle(self, path: str, room: int, capacity: int) -> set[str]:
        # Wishes that fill most of a disc would be on every disc, and leave no room for pages.
        if self._cost(bundle := self._reached(path, self._needs, self._wishes)) <= room // 2:
            return bundle
        if self._cost(bundle := self._reached(path, self._needs)) <= room:
            return bundle
        largest = max(sorted(bundle), key=self._costs.__getitem__)
        culprit, what = (largest, {largest}) if self._costs[largest] > room else (f"{path} with what it shows", bundle)
        size = sum(self._items[each].size for each in what)
        raise MirrorError(
            f"{culprit} ({human_size(size)}) is too large for the medium, which has room for {human_size(max(room, 0))}"
            f" of its {human_size(capacity)}; choose a larger --media, or keep the file out with an Ignore rule"
        )

    def discs(self, room: int, capacity: int) -> list[set[str]]:
        """The files of each disc. Pages stay in order, so that neighbours share a disc; other files fill the gaps."""
        discs: list[set[str]] = [set()]
        used, placed = [0], set[str]()
        for book in self._books:
            starts, first = {path for path, _ in book.starts}, len(discs) - 1
            extras = book.placeholders | set(book.script_copies.values())
            pages = {path for path in book.paths if media.by_extension(path) in media.PAGES} - book.placeholders
            for path in sorted(
                book.paths, key=lambda path: (path not in starts, path not in pages, path in extras, path)
            ):
                if path in placed:
                    continue
                bundle = self._bundle(path, room, capacity)
                choices = range(len(discs) - 1 if path in pages else first, len(discs))
                at = next((at for at in choices if used[at] + self._cost(bundle - discs[at]) <= room), len(discs))
                if at == len(discs):
                    discs.append(set())
                    used.append(0)
                used[at] += self._cost(bundle - discs[at])
                discs[at] |= bundle
                placed |= bundle
        return discs
