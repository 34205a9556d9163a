"""Writes the index as scripts, the only kind of file that a page opened from disk may load.

`contents.js` says which shard holds what. `w<n>.js` holds a range of terms, and `d<n>.js` a range of documents
with as much of their text, for snippets, as the size limit leaves room for. Shards are deflated JSON in base 64.
"""

import base64
import itertools
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from w3mirpy.disc.items import OWN_FOLDER, Item, Scratch
from w3mirpy.disc.search import words
from w3mirpy.disc.search.library import Library
from w3mirpy.disc.search.postings import IN_TITLE, Postings
from w3mirpy.disc.search.reading import Passage, Reading

SHARE = 0.14
"""Of the size of the mirrored files. With the search script, that stays below 15%."""
LEAST_ROOM = 32 << 10
_TERM_SHARD = 96 << 10
_TEXT_SHARD = 96 << 10

T = TypeVar("T")
_Document = tuple[str, str, list[Passage]]


def _script(name: str, content: object) -> bytes:
    packed = zlib.compress(json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"), 6)
    return b'discSearch.receive("%s","%s");\n' % (name.encode(), base64.b64encode(packed))


def _batches(sized: Iterable[tuple[T, int]], most: int) -> Iterator[tuple[list[T], int]]:
    batch: list[T] = []
    total = 0
    for each, size in sized:
        batch.append(each)
        total += size
        if total >= most:
            yield batch, total
            batch, total = [], 0
    if batch:
        yield batch, total


def _digits(numbers: Iterable[int]) -> str:
    """Base 45, lowest digit first. The characters from `#` on end a number, and those from `P` on do not."""
    text = []
    for number in numbers:
        while number >= 45:
            number, digit = divmod(number, 45)
            text.append(chr(80 + digit))
        text.append(chr(35 + number))
    return "".join(text)


def _term_rows(postings: Postings) -> Iterator[tuple[tuple[str, str, str], int]]:
    for term, entries in postings.weighed():
        numbers, weights = zip(*entries, strict=True) if entries else ((), ())
        if numbers:
            gaps = (after - before for before, after in itertools.pairwise((0, *numbers)))
            yield (term, _digits(gaps), _digits(weights)), len(term) + 2 * len(numbers) + 8


def _text_size(reading: Reading) -> int:
    return 60 + len(reading.title) + sum(len(passage.text) for passage in reading.passages)


def _excerpts(passages: list[Passage], share: float) -> list[str | int]:
    """The opening passage and the best others, in order. A number says that a new page of a PDF begins."""
    room = share * sum(len(passage.text) for passage in passages)
    kept: list[int] = []
    for place in sorted(range(len(passages)), key=lambda place: (place > 0, -passages[place].worth)):
        if room <= 0 and kept:
            break
        kept.append(place)
        room -= len(passages[place].text)
    excerpts: list[str | int] = []
    for page, group in itertools.groupby((passages[place] for place in sorted(kept)), lambda passage: passage.page):
        excerpts += [*([page] if page > 1 else []), *(passage.text for passage in group)]
    return excerpts


def _text_shard(name: str, documents: list[_Document], room: float) -> bytes:
    share = 1.0
    while True:
        script = _script(name, [(path, title, _excerpts(passages, share)) for path, title, passages in documents])
        if len(script) <= room or not share:
            return script
        share = share * 0.95 * room / len(script) if share > 0.02 and room > 0 else 0


def build_index(paths: Sequence[str], library: Library, scratch: Scratch, room: int) -> list[Item]:
    """Every term is indexed, even if that alone takes more than `room` bytes."""
    items: list[Item] = []

    def keep(name: str, script: bytes) -> int:
        items.append(scratch.item(f"{OWN_FOLDER}/search/{name}.js", script))
        return len(script)

    postings, text_left = Postings(scratch, {path: number for number, path in enumerate(paths)}), 0
    for path in paths:
        postings.add(reading := library[path])
        text_left += _text_size(reading)

    first_terms: list[str] = []
    for rows, _ in _batches(_term_rows(postings), _TERM_SHARD):
        name = f"w{len(first_terms)}"
        room -= keep(name, _script(name, list(zip(*rows, strict=True))))
        first_terms.append(rows[0][0])

    room -= 1000 + 12 * len(first_terms) + 6 * (text_left // _TEXT_SHARD)
    first_documents = [0]
    readings = ((path, library[path]) for path in paths)
    sized = (((path, reading.title, reading.passages), _text_size(reading)) for path, reading in readings)
    for documents, size in _batches(sized, _TEXT_SHARD):
        name = f"d{len(first_documents) - 1}"
        room -= keep(name, _text_shard(name, documents, room * size / text_left))
        text_left -= size
        first_documents.append(first_documents[-1] + len(documents))

    contents = {"rules": words.RULES, "inTitle": IN_TITLE, "terms": first_terms, "documents": first_documents}
    keep("contents", _script("contents", contents))
    return items
