"""Pairs the equal lines of two texts, in time that grows little faster than their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import Match, SequenceMatcher

_Pair = tuple[int, int]
_Pairing = Callable[[Sequence[str], Sequence[str]], list[_Pair]]
_FEW = 100
"""Up to so many lines a side, difflib's better but slower search is affordable."""


class LineMatcher(SequenceMatcher[str]):
    """Like difflib's matcher, which takes quadratic time when changes are spread all over a text."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for old, new in _pairs(self._old, self._new, (_at_the_ends, _unique, _at_the_ends, _by_occurrence)):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (old, new):
                blocks[-1] = last._replace(size=last.size + 1)
            else:
                blocks.append(Match(old, new, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _pairs(old: Sequence[str], new: Sequence[str], pairings: Sequence[_Pairing]) -> Iterator[_Pair]:
    """Pairs what the first of `pairings` can, and leaves each gap to the others."""
    if not (old and new):
        return
    if max(len(old), len(new)) <= _FEW:
        for block in SequenceMatcher(None, old, new).get_matching_blocks():
            yield from ((block.a + step, block.b + step) for step in range(block.size))
    elif pairings:
        old_start = new_start = 0
        for old_end, new_end in [*pairings[0](old, new), (len(old), len(new))]:
            gap = _pairs(old[old_start:old_end], new[new_start:new_end], pairings[1:])
            yield from ((old_start + one, new_start + other) for one, other in gap)
            if old_end < len(old):
                yield old_end, new_end
            old_start, new_start = old_end + 1, new_end + 1


def _at_the_ends(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    tail = next((at for at in range(most - head) if old[-1 - at] != new[-1 - at]), most - head)
    return [(at, at) for at in range(head)] + [(len(old) - at, len(new) - at) for at in range(tail, 0, -1)]


def _unique(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    return _longest_in_order([(at, places[line]) for at, line in enumerate(old) if line in places])


def _by_occurrence(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """Pairs the first occurrences of a line, then the second ones, and so on."""
    places: dict[str, list[int]] = {}
    for at in reversed(range(len(new))):
        places.setdefault(new[at], []).append(at)
    return _longest_in_order([(at, places[line].pop()) for at, line in enumerate(old) if places.get(line)])


def _longest_in_order(pairs: list[_Pair]) -> list[_Pair]:
    """Returns the most pairs whose second members rise, by patience sorting."""
    tops: list[_Pair] = []
    before: dict[_Pair, _Pair | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        before[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    chain, link = [], tops[-1] if tops else None
    while link:
        chain.append(link)
        link = before[link]
    return chain[::-1]
