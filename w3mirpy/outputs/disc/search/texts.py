"""The shards `d<n>.js`, each with a range of documents: their titles, and their text for snippets and phrases.

Where all the text fits, a phrase is looked for in that. Else a document has excerpts, and a *pair filter*: a short
hash of each two neighbouring words. It lets through every phrase that the document has, and few others.
"""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from w3mirpy.outputs.disc.files import DiscFile, Scratch
from w3mirpy.outputs.disc.search import shards
from w3mirpy.outputs.disc.search.passages import excerpts, passages
from w3mirpy.outputs.disc.search.reading import IndexedText
from w3mirpy.outputs.disc.search.words import phrase_words

_SPREADS = (64, 32, 16, 8, 4)
"""A filter has so many possible values for each pair in it, so one wrong pair in as many gets through."""
_FILTERS_SHARE = 0.8
_ROUTE_QUERY = "?w3mir-route="
"""As in the offline helper's router.js."""


class TextShard(NamedTuple):
    file: DiscFile
    documents: int


class _Row(NamedTuple):
    """One document, as search.js unpacks it."""

    path: str
    ending: str
    """What a link needs behind the path, to open a route."""
    title: str
    pages: list[str]
    pair_filter: tuple[int, str] | None
    """None if `pages` is the whole text. Else the number of possible values, which may be 0, and those in it."""


def _row(reading: IndexedText, pages: list[str], pair_filter: tuple[int, str] | None) -> _Row:
    route = reading.route
    ending = _ROUTE_QUERY + quote(route, safe="") if route.startswith("/") else route
    return _Row(reading.path, ending, reading.title, pages, pair_filter)


def _size(reading: IndexedText) -> int:
    return 60 + len(reading.title) + sum(map(len, reading.pages))


def _pair_hashes(reading: IndexedText) -> set[int]:
    pairs = itertools.pairwise(phrase_words("\n".join(reading.pages)))
    return {zlib.crc32(f"{first} {second}".encode()) for first, second in pairs}


def _pair_filter(hashes: set[int], spread: int) -> tuple[int, str]:
    # An odd number, so that every bit of a hash counts.
    values = spread * len(hashes) + 1
    return values, shards.gaps(sorted({each % values for each in hashes}))


def _whole_shard(readings: list[IndexedText]) -> bytes:
    return shards.script([_row(reading, reading.pages, None) for reading in readings])


def _shortened_shard(readings: list[IndexedText], room: float) -> bytes:
    """Returns the shard with the finest filters that fit, and as many excerpts as there is then room for."""
    hashes, candidates = list(map(_pair_hashes, readings)), list(map(passages, readings))

    def script(filters: list[tuple[int, str]], share: float) -> bytes:
        shown = (excerpts(each, share) for each in candidates)
        return shards.script(list(map(_row, readings, shown, filters)))

    for spread in _SPREADS:
        filters = [_pair_filter(each, spread) for each in hashes]
        if len(shortest := script(filters, 0)) <= _FILTERS_SHARE * room:
            break
    else:
        filters = [(0, "")] * len(readings)
        shortest = script(filters, 0)
    share = 1.0
    while share > 0.02 and room > len(shortest):
        if len(made := script(filters, share)) <= room:
            return made
        share *= 0.95 * (room - len(shortest)) / (len(made) - len(shortest))
    return shortest


def _batches(readings: Iterable[IndexedText]) -> Iterator[tuple[str, list[IndexedText]]]:
    for number, batch in enumerate(shards.batches((reading, _size(reading)) for reading in readings)):
        yield f"d{number}", batch


def text_shards(documents: Callable[[], Iterable[IndexedText]], scratch: Scratch, room: int) -> list[TextShard]:
    """Returns the shards, in about `room` bytes. Titles and opening passages go in even if they take more."""
    whole = [
        TextShard(scratch.add(shards.path_of(name), _whole_shard(batch)), len(batch))
        for name, batch in _batches(documents())
    ]
    wanted = sum(shard.file.size for shard in whole)
    if wanted <= room:
        return whole
    made = []
    for shard, (_, batch) in zip(whole, _batches(documents()), strict=True):
        shortened = _shortened_shard(batch, room * shard.file.size / wanted)
        is_shorter = len(shortened) < shard.file.size
        made.append(TextShard(scratch.add(shard.file.path, shortened), len(batch)) if is_shorter else shard)
        wanted -= shard.file.size
        room -= made[-1].file.size
    return made
