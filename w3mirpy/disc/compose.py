"""Decides every file of every disc, before any is written."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import quote

from w3mirpy.disc import front
from w3mirpy.disc.book import Book
from w3mirpy.disc.items import OWN_FOLDER, Item, Scratch
from w3mirpy.disc.relink import Relinker, reference_from
from w3mirpy.disc.search.index import LEAST_ROOM, SHARE, build_index
from w3mirpy.disc.search.library import Library
from w3mirpy.disc.split import Splitter
from w3mirpy.helpers import Helpers
from w3mirpy.links import media
from w3mirpy.links.model import Link
from w3mirpy.verify import local, sums

_FRONT_MATTER = 128 << 10
"""About what an image takes that holds nothing but its own pages."""
_SEAL = 32 << 10


class Composer:
    def __init__(
        self,
        books: Sequence[Book],
        title: str,
        scratch: Scratch,
        helpers: Helpers,
        warn: Callable[[str], None],
    ) -> None:
        self._books, self._title, self._scratch = books, title, scratch
        self._items = {item.path: item for book in books for item in book.items}
        self._relinker = Relinker(scratch, helpers, warn, {b.folder for b in books if b.settings.fix_pdf})
        self._library = Library(scratch, helpers, warn)
        if len(books) > 1:
            for book in books:
                self._join_the_shelf(book)
        self._library.read_all((self._items[path], kind) for book in books for path, kind in book.searchable.items())

    def _join_the_shelf(self, book: Book) -> None:
        """Leads the links that leave `book` to the copies that the other mirrors hold."""
        stands_for = {
            path: link.url
            for path in book.placeholders
            for link in local.written_links(self._relinker.scan(self._items[path]))
            if local.target_of(link) is None
        }

        def on_the_shelf(path: str, link: Link) -> str | None:
            url = link.url if (target := local.target_of(link)) is None else stands_for.get(target)
            copies = (other.path_of(url) for other in self._books if url and other is not book)
            return next((reference_from(path, copy) for copy in copies if copy), None)

        for path in book.paths:
            self._items[path] = self._relinker.relinked(self._items[path], partial(on_the_shelf, path))

    def discs(self, capacity: int | None, sealed: bool) -> list[list[Item]]:
        """The files of each disc, but for the seal of SHA256SUMS."""
        if capacity is None:
            return self._composed([set(self._items)], None)
        from w3mirpy.disc.iso import image_size

        limit = capacity - _SEAL * sealed
        if sum(item.size for item in self._items.values()) < limit:
            discs = self._composed([set(self._items)], limit)
            if image_size(discs[0]) <= limit:
                return discs
        splitter, room = Splitter(self._books, self._items, self._relinker, SHARE), limit - _FRONT_MATTER
        while True:
            # The size of an index or a directory is known only once it is made, so a plan may have to be redone.
            discs = self._composed(splitter.discs(room, capacity), limit)
            if (excess := max(map(image_size, discs)) - limit) <= 0:
                return discs
            room -= max(excess, room // 100)

    def _composed(self, shares: list[set[str]], limit: int | None) -> list[list[Item]]:
        homes: dict[str, int] = {}
        for number, share in enumerate(shares, 1):
            for path in share:
                homes.setdefault(path, number)
                homes.setdefault(posixpath.dirname(path) + "/", number)
        return [self._disc(number, shares, homes, limit) for number in range(1, len(shares) + 1)]

    def _disc(self, number: int, shares: list[set[str]], homes: dict[str, int], limit: int | None) -> list[Item]:
        share, count, make = shares[number - 1], len(shares), self._scratch.item
        here = share | {posixpath.dirname(path) + "/" for path in share}

        def elsewhere(source: str, target: str | None) -> str | None:
            if target in here or target not in homes:
                return None
            return f"{reference_from(source, front.elsewhere_path(homes[target]))}#{quote(target)}"

        def relinked(item: Item) -> Item:
            return self._relinker.relinked(item, lambda link: elsewhere(item.path, local.target_of(link)))

        items = [relinked(self._items[path]) if count > 1 else self._items[path] for path in sorted(share)]
        mirrored = sum(item.size for item in items)
        placed = [
            (book, [at for at, each in enumerate(shares, 1) if count > 1 and not each.isdisjoint(book.paths)])
            for book in self._books
        ]
        page = front.front_page(self._title, placed, lambda path: elsewhere("", path) or quote(path), number, count)
        items.append(make("index.html", page))
        items += (make(book.config_path, book.config()) for book in self._books)
        for name in ("front.css", "search.js", *(["elsewhere.js"] if count > 1 else [])):
            items.append(make(f"{OWN_FOLDER}/{name}", front.asset(name)))
        for other in range(1, count + 1):
            if other != number:
                items.append(make(front.elsewhere_path(other), front.elsewhere_page(self._title, other, count)))
        items += self._index(share, mirrored, None if limit is None else limit - _taken(items))
        return [*items, make(sums.NAME, sums.written((item.path, item.sha256) for item in items))]

    def _index(self, share: set[str], mirrored: int, left: int | None) -> list[Item]:
        # Among equals the first is shown first, and a page is a better hit than its source or its print version.
        paths = [path for path in share if path in self._library]
        paths.sort(key=lambda path: (media.by_extension(path) not in media.PAGES, path))
        room = max(LEAST_ROOM, int(SHARE * mirrored) - len(front.asset("search.js")))
        # On a full disc, snippets give way first.
        return build_index(paths, self._library, self._scratch, room if left is None else min(room, int(0.9 * left)))


def _taken(items: list[Item]) -> int:
    from w3mirpy.disc.iso import image_size

    return image_size(items) + sum(68 + len(item.path.encode()) for item in items)
