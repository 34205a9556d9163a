"""Chooses the pieces of a document that are worth showing in a hit, where there is no room for all of its text."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.links.engine import compiled
from w3mirpy.outputs.disc.search.reading import IndexedText
from w3mirpy.outputs.disc.search.words import terms

_MOST_KEPT = 300_000
_LENGTH = 160
_PIECE = compiled(rf"\s*+(.{{1,{_LENGTH}}}$|.{{40,{_LENGTH}}}(?:[.!?](?= )|。)|.{{40,{_LENGTH}}}(?= )|.{{{_LENGTH}}})")


class Passage(NamedTuple):
    """A piece of a document's text."""

    worth: float
    """How densely it holds words that no earlier passage has."""
    page: int
    """From 0."""
    text: str


def _pieces(reading: IndexedText) -> Iterator[tuple[int, str]]:
    """Long lines cut and short ones joined, to about the length of a snippet."""
    for number, page in enumerate(reading.pages):
        held = ""
        # A hit shows its title already, so its snippet need not begin with it.
        for line in itertools.dropwhile(reading.title.__eq__, page.split("\n")):
            for piece in _PIECE.findall(line) if len(line) > _LENGTH else (line,):
                if held and len(held) + len(piece) > _LENGTH:
                    yield number, held
                    held = ""
                held = f"{held} {piece}" if held else piece
        if held:
            yield number, held


def passages(reading: IndexedText) -> list[Passage]:
    """Returns, in order, the pieces in which some word appears for the first time."""
    found, seen, room = [], set[str](), _MOST_KEPT
    for page, text in _pieces(reading):
        if new := set(terms(text)) - seen:
            seen |= new
            # What a page defines or has a heading for is what it will be found by.
            defined = sum(reading.heading_shares.get(term, 0) for term in sorted(new))
            found.append(Passage((len(new) + 20 * defined) / len(text), page, text))
            room -= len(text)
        if room <= 0:
            break
    return found


def excerpts(candidates: list[Passage], share: float) -> list[str]:
    """Returns the opening passage and the best others, about `share` of all, laid out as a document's pages are."""
    room = share * sum(len(passage.text) for passage in candidates)
    kept: list[int] = []
    for place in sorted(range(len(candidates)), key=lambda place: (place > 0, -candidates[place].worth)):
        if room <= 0 and kept:
            break
        kept.append(place)
        room -= len(candidates[place].text)
    pages: list[list[str]] = []
    for passage in (candidates[place] for place in sorted(kept)):
        pages += ([] for _ in range(len(pages), passage.page + 1))
        pages[passage.page].append(passage.text)
    return ["\n".join(page) for page in pages]
