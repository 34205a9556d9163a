"""For each term, the documents that hold it and how much it weighs in each. Sorted on disk, so memory stays flat."""

import heapq
import itertools
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.outputs.disc.files import Scratch
from w3mirpy.outputs.disc.search.reading import IndexedText

IN_TITLE = 64
"""Added to the weight of a term in a title. Nothing else adds up to as much."""
_HELD_BYTES = 24 << 20
_MOST_RUNS = 64
_MOST_MENUS = 3
"""What stands in the menus of one page stands in those of all, so a term brings only a few pages by their menus."""


def _order(line: str) -> bytes:
    """JavaScript compares strings by UTF-16 code units."""
    return line[: line.index(" ")].encode("utf-16-be")


def _new_entries() -> "defaultdict[str, array[int]]":
    return defaultdict(lambda: array("I"))


def _combined(in_text: Sequence[int], in_menus: Sequence[int], in_links: Sequence[int]) -> dict[int, int]:
    """One term's weight in each document, from its three kinds of entries."""
    weights = dict(zip(in_text[::2], in_text[1::2], strict=True))
    for number, links in Counter(in_links).items() if in_links else ():
        if number in weights:
            weights[number] += 2 * min(12, round(2 * math.log2(1 + links)))
    for number in in_menus[:_MOST_MENUS]:
        weights[number] = 0
    return weights


class Postings:
    """Collects the terms of documents.

    `numbers` gives each document's number by its path, and `usual_length` is their mean count of terms.
    """

    def __init__(self, scratch: Scratch, numbers: Mapping[str, int], usual_length: float) -> None:
        self._scratch, self._numbers, self._usual_length = scratch, numbers, usual_length or 1
        self._in_text = _new_entries()
        """By term, a document and its weight in turns."""
        self._in_menus = _new_entries()
        """By term, the documents."""
        self._in_links = _new_entries()
        """By term, the document that each link leads to."""
        self._held_numbers = 0
        self._runs: list[Path] = []

    def _weights(self, reading: IndexedText) -> dict[str, int]:
        # BM25's damping: the longer a document, the less one more occurrence says.
        damping = 1.5 * (0.4 + 0.6 * reading.length / self._usual_length)
        by_count = {count: 1 + 2 * int(8 * count / (count + damping)) for count in set(reading.counts.values())}
        weights = {term: by_count[count] for term, count in reading.counts.items()}
        bonuses = {term: 2 * round(2 + 4 * share) for term, share in reading.heading_shares.items()}
        bonuses |= {term: IN_TITLE + 4 * round(16 * share) for term, share in reading.title_shares.items()}
        for term in bonuses.keys() & weights.keys():
            weights[term] += bonuses[term]
        return weights

    def add(self, number: int, reading: IndexedText) -> None:
        """Adds a document. They must come in the order of their numbers."""
        for term, weight in self._weights(reading).items():
            entries = self._in_text[term]
            entries.append(number)
            entries.append(weight)
        for term in reading.menu_terms:
            self._in_menus[term].append(number)
        self._held_numbers += 2 * len(reading.counts) + len(reading.menu_terms)
        for path, terms in reading.link_terms.items():
            if (target := self._numbers.get(path, number)) != number:
                for term in terms:
                    self._in_links[term].append(target)
                self._held_numbers += len(terms)
        keys = len(self._in_text) + len(self._in_menus) + len(self._in_links)
        if 4 * self._held_numbers + 250 * keys > _HELD_BYTES:
            self._spill()

    def _held_terms(self) -> list[str]:
        return sorted({*self._in_text, *self._in_menus, *self._in_links}, key=lambda term: term.encode("utf-16-be"))

    def _sorted_lines(self) -> Iterator[str]:
        """Takes out all that is held: a line for each term, with its three kinds of entries."""
        kinds = (self._in_text, self._in_menus, self._in_links)
        for term in self._held_terms():
            yield " ".join([term, *(bytes(kind.pop(term, b"")).hex() for kind in kinds)]) + "\n"

    def _merged_lines(self) -> Iterator[str]:
        def lines(run: Path) -> Iterator[str]:
            with run.open(encoding="utf-8", newline="\n") as file:
                yield from file
            platform.unlink(run)

        runs, self._runs = self._runs, []
        # Lines of one term keep the order of their runs, and so its documents stay in order.
        return heapq.merge(*map(lines, runs), self._sorted_lines(), key=_order)

    def _spill(self) -> None:
        run = self._scratch.new_path()
        with run.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(self._merged_lines() if len(self._runs) >= _MOST_RUNS else self._sorted_lines())
        self._runs.append(run)
        self._held_numbers = 0

    def weighed(self) -> Iterator[tuple[str, dict[int, int]]]:
        """Yields each term in order, with its weight in each document that has it."""
        if not self._runs:
            for term in self._held_terms():
                yield term, _combined(self._in_text[term], self._in_menus.get(term, ()), self._in_links.get(term, ()))
            return
        rows = (line.split(" ") for line in self._merged_lines())
        for term, group in itertools.groupby(rows, lambda row: row[0]):
            _, *columns = zip(*group, strict=True)
            yield term, _combined(*(array("I", bytes.fromhex("".join(column))) for column in columns))
