"""Builds a disc's search index.

`w<n>.js` holds a range of terms, and `d<n>.js` a range of documents. `contents.js` says which shard holds what, and
which disc this is. The discs of a set differ only in that file, unless their index would be too large to share.
"""

import hashlib
import itertools
from collections.abc import Container, Iterator, Sequence

from w3mirpy.outputs.disc.files import DiscFile, Scratch
from w3mirpy.outputs.disc.search import shards, words
from w3mirpy.outputs.disc.search.cache import TextCache
from w3mirpy.outputs.disc.search.postings import IN_TITLE, Postings
from w3mirpy.outputs.disc.search.reading import IndexedText
from w3mirpy.outputs.disc.search.texts import text_shards

SHARE = 0.24
"""Of the size of the mirrored files. With `contents.js`, that stays below a quarter."""
LEAST_ROOM = 32 << 10


def _term_rows(postings: Postings) -> Iterator[tuple[tuple[str, str, str], int]]:
    for term, weights in postings.weighed():
        if numbers := sorted(weights):
            row = term, shards.gaps(numbers), shards.digits(map(weights.__getitem__, numbers))
            yield row, len(term) + 2 * len(numbers) + 8


class Index:
    """The shards for all of `texts`, in about `room` bytes. Every term is indexed, even if that alone takes more.

    If `in_full` is given, documents whose paths it lacks can be found only by their titles.
    """

    def __init__(self, texts: TextCache, scratch: Scratch, room: int, in_full: Container[str] | None = None) -> None:
        self._texts, self._scratch, self._in_full = texts, scratch, in_full
        self.files: list[DiscFile] = []
        self._first_terms: list[str] = []
        self._add_term_shards()
        made = text_shards(self._documents, scratch, room - self.size)
        self.files += (shard.file for shard in made)
        self._first_documents = [0, *itertools.accumulate(shard.documents for shard in made)]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def _documents(self) -> Iterator[IndexedText]:
        for reading in self._texts:
            yield reading if self._in_full is None or reading.path in self._in_full else reading.title_only()

    def _add_term_shards(self) -> None:
        numbers: dict[str, int] = {}
        for number, path in enumerate(self._texts.paths):
            numbers.setdefault(path, number)
        postings = Postings(self._scratch, numbers, self._texts.usual_length)
        for number, reading in enumerate(self._documents()):
            postings.add(number, reading)
        for rows in shards.batches(_term_rows(postings)):
            name = f"w{len(self._first_terms)}"
            script = shards.script(list(zip(*rows, strict=True)))
            self.files.append(self._scratch.add(shards.path_of(name), script))
            self._first_terms.append(rows[0][0])

    def _mirror_ranges(self) -> Iterator[tuple[str, int, int]]:
        """Each mirror's folder, with the numbers of its first document and of the next mirror's."""
        first = 0
        for folder, paths in itertools.groupby(self._texts.paths, lambda path: path.partition("/")[0]):
            end = first + sum(1 for _ in paths)
            yield folder, first, end
            first = end

    def contents(self, set_id: str, number: int, on_disc: Sequence[int]) -> DiscFile:
        """Returns `contents.js` for one disc of a set. `on_disc` has the disc on which to open each document."""
        contents = {
            "set": set_id,
            "disc": number,
            "version": hashlib.sha256("".join(file.sha256 for file in self.files).encode()).hexdigest()[:16],
            "rules": words.RULES,
            "inTitle": IN_TITLE,
            "terms": self._first_terms,
            "documents": self._first_documents,
            "mirrors": list(self._mirror_ranges()),
            "discs": shards.digits(on_disc),
        }
        return self._scratch.add(shards.path_of("contents"), shards.script(contents))
