"""Shares files out among discs, so that each page has what it needs on its own disc."""

import sys
from collections.abc import Mapping, Sequence

from w3mirpy.base.discs import SECTOR
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.text import human_size
from w3mirpy.links import media
from w3mirpy.outputs.disc.files import DiscFile
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.disc.relink import Relinker
from w3mirpy.outputs.verify import local
from w3mirpy.scope import roles

_ENTRIES = 400
"""About what a file takes in the directories and in SHA256SUMS, without its name."""


class Splitter:
    """Knows what each file costs on a disc, and which other files must be on the same disc."""

    def __init__(
        self, mirrors: Sequence[DiscMirror], files: Mapping[str, DiscFile], relinker: Relinker, index_share: float
    ) -> None:
        self._mirrors, self._files = mirrors, files
        self._costs = {path: file.size + -file.size % SECTOR + _ENTRIES + 4 * len(path) for path, file in files.items()}
        self._needs: dict[str, tuple[str, ...]] = {}
        """For each file, those without which it cannot be shown."""
        self._script_files: dict[str, tuple[str, ...]] = {}
        """Files that its scripts may load. They go along if there is room."""
        for mirror in mirrors:
            for path in mirror.searchable:
                self._costs[path] += int(index_share * min(files[path].size, 4 << 20))
            for path in mirror.paths:
                self._note_needs(mirror, path, relinker)

    def _note_needs(self, mirror: DiscMirror, path: str, relinker: Relinker) -> None:
        needs = {mirror.script_copies[path]} if path in mirror.script_copies else set()
        for link in relinker.scan(self._files[path]).links:
            target = local.target_of(link) or ""
            if target in self._files and (link.role & roles.REQUISITE or target in mirror.placeholders):
                needs.add(sys.intern(target))
        if needs:
            self._needs[path] = tuple(needs)
        if script_files := mirror.loaded_by(path):
            self._script_files[path] = tuple(map(sys.intern, script_files))

    def _reached(self, path: str, *graphs: Mapping[str, tuple[str, ...]]) -> set[str]:
        reached, waiting = {path}, [path]
        while waiting:
            at = waiting.pop()
            new = {target for graph in graphs for target in graph.get(at, ())} - reached
            waiting += new
            reached |= new
        return reached

    def _cost(self, paths: set[str]) -> int:
        return sum(self._costs[path] for path in paths)

    def _bundle(self, path: str, room: int, capacity: int) -> set[str]:
        """Returns `path` with the files that go on its disc. Raises MirrorError if they do not fit."""
        bundle = self._reached(path, self._needs, self._script_files)
        # Script files that fill most of a disc would be on every disc, and leave no room for pages.
        if self._cost(bundle) <= room // 2:
            return bundle
        bundle = self._reached(path, self._needs)
        if self._cost(bundle) <= room:
            return bundle
        largest = max(sorted(bundle), key=self._costs.__getitem__)
        if self._costs[largest] > room:
            culprit, what = largest, {largest}
        else:
            culprit, what = f"{path} with what it shows", bundle
        size = sum(self._files[each].size for each in what)
        raise MirrorError(
            f"{culprit} ({human_size(size)}) is too large for the medium, which has room for {human_size(max(room, 0))}"
            f" of its {human_size(capacity)}; choose a larger --media, or keep the file out with an Ignore rule"
        )

    def discs(self, room: int, capacity: int) -> list[set[str]]:
        """Returns the paths for each disc, filling at most `room` bytes of it.

        Pages stay in order, so that neighbours share a disc; other files fill the gaps.
        """
        discs: list[set[str]] = [set()]
        used, placed = [0], set[str]()
        for mirror in self._mirrors:
            starts = {path for path, _ in mirror.starts}
            first = len(discs) - 1
            extras = mirror.placeholders | set(mirror.script_copies.values())
            pages = {path for path in mirror.paths if media.by_extension(path) in media.PAGES} - mirror.placeholders
            for path in sorted(
                mirror.paths, key=lambda path: (path not in starts, path not in pages, path in extras, path)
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
