"""Decides every file of every disc, before any is written."""

import hashlib
from collections.abc import Sequence
from urllib.parse import quote

from w3mirpy.base.events import Observer, Step
from w3mirpy.base.processes import HelperProcesses
from w3mirpy.links import media
from w3mirpy.outputs.disc import front
from w3mirpy.outputs.disc.crossing import Crossings, first_discs
from w3mirpy.outputs.disc.files import OWN_FOLDER, DiscFile, Scratch
from w3mirpy.outputs.disc.forms import SearchForms
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.disc.relink import Relinker, linked_to_each_other
from w3mirpy.outputs.disc.search.cache import TextCache
from w3mirpy.outputs.disc.search.index import LEAST_ROOM, SHARE, Index
from w3mirpy.outputs.disc.split import Splitter
from w3mirpy.outputs.verify import sums

_FRONT_MATTER = 128 << 10
"""About what an image takes that holds nothing but its own pages."""
_SEAL = 32 << 10
_ASSETS = ("front.css", "shards.js", "query.js", "finding.js", "snippets.js", "search.js")
_SHARED_INDEX = 1 / 4
_LARGEST_SHARED_INDEX = 1 / 3
"""Of each disc of a set, the index of the whole set should take the first share, and may take the second."""


def _in_order_of_index(mirror: DiscMirror) -> list[str]:
    # Among equals the first is shown first, and a page is a better hit than its source or its print version.
    return sorted(mirror.searchable, key=lambda path: (media.by_extension(path) not in media.PAGES, path))


class Composer:
    """Joins the files of some mirrors with a front page, a search index and SHA256SUMS."""

    def __init__(
        self,
        mirrors: Sequence[DiscMirror],
        title: str,
        scratch: Scratch,
        helpers: HelperProcesses,
        observer: Observer,
    ) -> None:
        self._mirrors, self._title, self._scratch, self._warn = mirrors, title, scratch, observer.warning
        self._relinker = Relinker(mirrors, scratch, helpers, self._warn)
        self._files = linked_to_each_other(mirrors, self._relinker)
        forms = SearchForms(self._files, scratch)
        for path, file in self._files.items():
            if media.by_extension(path) in media.PAGES:
                self._files[path] = forms.led_to_front_page(file)
        self._size = sum(file.size for file in self._files.values())
        sources = ((path, mirror.text_source(path)) for mirror in mirrors for path in _in_order_of_index(mirror))
        step = Step(observer, "Reading the pages for the search", sum(len(mirror.searchable) for mirror in mirrors))
        self._texts = TextCache(step.counting(sources), scratch, helpers, self._warn)

    def discs(self, capacity: int | None, sealed: bool) -> list[list[DiscFile]]:
        """Returns the files of each disc, without the seal of SHA256SUMS.

        With no `capacity` there is one disc. If `sealed`, room is left for the seal.
        """
        if capacity is None:
            return self._composed([set(self._files)], None, None)
        from w3mirpy.outputs.disc.iso import image_size

        limit = capacity - _SEAL if sealed else capacity
        if self._size < limit:
            discs = self._composed([set(self._files)], limit, None)
            if image_size(discs[0]) <= limit:
                return discs
        shared = self._shared_index(limit)
        splitter = Splitter(self._mirrors, self._files, self._relinker, 0 if shared else SHARE)
        room = limit - _FRONT_MATTER - (shared.size if shared else 0)
        while True:
            # The size of an index or a directory is known only once it is made, so a plan may have to be redone.
            discs = self._composed(splitter.discs(room, capacity), limit, shared)
            if (excess := max(map(image_size, discs)) - limit) <= 0:
                return discs
            room -= max(excess, room // 100)

    def _shared_index(self, limit: int) -> Index | None:
        """Returns the one index for all discs of a set, unless its terms alone would crowd out the files."""
        # It must also leave room for the largest file.
        left = limit - 2 * _FRONT_MATTER - max(file.size for file in self._files.values())
        room = min(_index_room(self._size), int(_SHARED_INDEX * limit), max(left, LEAST_ROOM))
        index = Index(self._texts, self._scratch, room)
        if index.size <= _LARGEST_SHARED_INDEX * limit:
            return index
        self._warn(
            "the words of the whole set are too many for each disc, so a disc finds the pages of the others only by"
            " their titles; a larger --media mends that"
        )
        return None

    def _composed(self, plan: list[set[str]], limit: int | None, shared: Index | None) -> list[list[DiscFile]]:
        first_disc = first_discs(plan)
        listed = [[(path, self._files[path].sha256) for path in paths] for paths in plan]
        set_id = hashlib.sha256(b"\n".join(map(sums.written, listed))).hexdigest()[:16]
        discs = []
        for number, paths in enumerate(plan, 1):
            crossings = Crossings(paths, first_disc, self._relinker, self._scratch)
            files = [self._files[path] for path in sorted(paths)]
            if len(plan) > 1:
                files = list(map(crossings.relinked, files))
            files += self._own_files(front.Place(set_id, number, len(plan)), plan, crossings, shared is not None)
            index = shared or self._own_index(paths, files, limit)
            on_disc = [crossings.other_disc(path) or number for path in self._texts.paths]
            files += (*index.files, index.contents(set_id, number, on_disc))
            files.append(self._scratch.add(sums.NAME, sums.written((file.path, file.sha256) for file in files)))
            discs.append(files)
        return discs

    def _own_files(
        self, place: front.Place, plan: list[set[str]], crossings: Crossings, is_index_shared: bool
    ) -> list[DiscFile]:
        """Returns the disc's own pages with their styles and scripts, and the configs."""
        add, is_set = self._scratch.add, place.of > 1
        placed = [
            (mirror, [at for at, each in enumerate(plan, 1) if is_set and not each.isdisjoint(mirror.paths)])
            for mirror in self._mirrors
        ]
        cards = front.cards(placed, lambda path: crossings.reference("", path) or quote(path))
        files = [add("index.html", front.front_page(self._title, self._mirrors, cards, place, is_index_shared))]
        files += (add(mirror.config_path, mirror.shipped_config()) for mirror in self._mirrors)
        files += (add(f"{OWN_FOLDER}/{name}", front.asset(name)) for name in _ASSETS)
        if is_set:
            files += (crossings.script(), add(f"{OWN_FOLDER}/elsewhere.js", front.asset("elsewhere.js")))
            # A disc has the page for itself too, since that is still open, or in the history, after the swap.
            for number in range(1, place.of + 1):
                page = front.elsewhere_page(self._title, place._replace(number=number))
                files.append(add(front.elsewhere_path(number), page))
        return files

    def _own_index(self, paths: set[str], files: list[DiscFile], limit: int | None) -> Index:
        room = _index_room(sum(self._files[path].size for path in paths))
        if limit is not None:
            # On a full disc, snippets give way first.
            room = min(room, int(0.9 * (limit - _room_taken(files))))
        return Index(self._texts, self._scratch, room, in_full=paths)


def _index_room(mirrored: int) -> int:
    return max(LEAST_ROOM, int(SHARE * mirrored))


def _room_taken(files: list[DiscFile]) -> int:
    from w3mirpy.outputs.disc.iso import image_size

    return image_size(files) + sum(68 + len(file.path.encode()) for file in files)
