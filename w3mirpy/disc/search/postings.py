"""For each term, the documents that hold it and how much it weighs in each. Sorted on disk, so memory stays flat."""

import heapq
import itertools
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from w3mirpy.disc.items import Scratch
from w3mirpy.disc.search.reading import Reading

IN_TITLE = 64
"""Added to the weight of a term in a title. Nothing else adds up to as much."""
_HELD_BYTES = 24 << 20
_MOST_RUNS = 64
_VOTE = 0


def _order(line: str) -> bytes:
    """JavaScript compares strings by UTF-16 code units."""
    return line[: line.index(" ")].encode("utf-16-be")


class Postings:
    def __init__(self, scratch: Scratch, numbers: Mapping[str, int]) -> None:
        self._scratch, self._numbers = scratch, numbers
        self._held: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        """Triples of document, count (or `_VOTE` for a link to it), and bonus."""
        self._held_numbers = 0
        self._runs: list[Path] = []
        self._lengths: list[int] = []

    def add(self, reading: Reading) -> None:
        number, held = len(self._lengths), self._held
        self._lengths.append(sum(reading.counts.values()))
        bonuses = {term: 2 * round(2 + 4 * share) for term, share in reading.headed.items()}
        bonuses |= {term: IN_TITLE + 4 * round(16 * share) for term, share in reading.titled.items()}
        for term, count in reading.counts.items():
            held[term].extend((number, count, bonuses.get(term, 0)))
        self._held_numbers += 3 * len(reading.counts)
        for path, terms in reading.votes.items():
            if (target := self._numbers.get(path, number)) != number:
                for term in terms:
                    held[term].extend((target, _VOTE, 0))
                self._held_numbers += 3 * len(terms)
        if 4 * self._held_numbers + 250 * len(held) > _HELD_BYTES:
            self._spill()

    def _sorted_lines(self) -> Iterator[str]:
        for term in sorted(self._held, key=lambda term: term.encode("utf-16-be")):
            yield f"{term} {self._held.pop(term).tobytes().hex()}\n"

    def _merged_lines(self) -> Iterator[str]:
        def lines(run: Path) -> Iterator[str]:
            with run.open(encoding="utf-8") as file:
                yield from file
            run.unlink()

        runs, self._runs = self._runs, []
        return heapq.merge(*map(lines, runs), self._sorted_lines(), key=_order)

    def _spill(self) -> None:
        run = self._scratch.new_path()
        with run.open("w", encoding="utf-8") as file:
            file.writelines(self._merged_lines() if len(self._runs) >= _MOST_RUNS else self._sorted_lines())
        self._runs.append(run)
        self._held_numbers = 0

    def weighed(self) -> Iterator[tuple[str, list[tuple[int, int]]]]:
        """Each term in order, with its documents in order and its weight in each."""
        usual = sum(self._lengths) / max(1, len(self._lengths)) or 1
        # BM25's damping: the longer a document, the less one more occurrence says.
        dampings = [1.5 * (0.4 + 0.6 * length / usual) for length in self._lengths]
        for term, lines in itertools.groupby(self._merged_lines(), lambda line: line[: line.index(" ")]):
            values = iter(array("I", b"".join(bytes.fromhex(line[len(term) + 1 :]) for line in lines)))
            weights: dict[int, int] = {}
            votes: Counter[int] = Counter()
            for number, count, bonus in zip(values, values, values, strict=True):
                if count == _VOTE:
                    votes[number] += 1
                else:
                    weights[number] = 1 + 2 * int(8 * count / (count + dampings[number])) + bonus
            for number in votes.keys() & weights.keys():
                weights[number] += 2 * min(12, round(2 * math.log2(1 + votes[number])))
            yield term, sorted(weights.items())
