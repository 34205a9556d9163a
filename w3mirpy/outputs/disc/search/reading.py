"""Reads one document for the index. Runs in a helper process."""

import pickle
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from w3mirpy.outputs.disc.search.words import shares, term_counts, terms
from w3mirpy.outputs.text.extraction import Text, TextSource, extract

MOST_TERMS = 200_000
_LONGEST_LINK = 50
"""A longer text is no name for the page that it leads to."""

_NUMBERING = re.compile(r"^(?:\w+ )?(?:[A-Z]|\d+)\.(?:\d+\.?)* ")
_SUBTITLE = re.compile(r" [-–—|·•»:]+ |: ")


class IndexedText(NamedTuple):
    """What the index needs to know of one document."""

    path: str
    route: str
    title: str
    pages: list[str]
    """As in `Text`."""
    counts: dict[str, int]
    menu_terms: list[str]
    """Those that only its menus have."""
    title_shares: dict[str, float]
    """For each term of the title, how much of the document's name it is."""
    heading_shares: dict[str, float]
    """The same for headings and defined terms."""
    link_terms: dict[str, list[str]]
    """For each file that it links to, the terms in those links."""
    whole: bool
    """False if the document is so long that only its first part was read."""

    @property
    def length(self) -> int:
        """In terms."""
        return sum(self.counts.values())

    def title_only(self) -> "IndexedText":
        """Returns the document as an index has it that has no room for more."""
        counts = dict.fromkeys(self.title_shares, 1)
        return self._replace(pages=[], counts=counts, menu_terms=[], heading_shares={}, link_terms={})


def _heading_shares(headings: Iterable[str]) -> dict[str, float]:
    heading_shares: dict[str, float] = {}
    for heading in headings:
        name = _NUMBERING.sub("", heading[:200]).partition("(")[0]
        for term, share in shares(name).items():
            heading_shares[term] = max(share, heading_shares.get(term, 0))
    return heading_shares


def _link_terms(links: Iterable[tuple[str, str]], folder: str) -> dict[str, list[str]]:
    texts = defaultdict[str, set[str]](set)
    for written, text in links:
        if len(text) <= _LONGEST_LINK and ":" not in written:
            texts[written.partition("#")[0]].add(text)
    found = defaultdict[str, set[str]](set)
    for reference, each in texts.items():
        found[_target(folder, reference)].update(terms(" ".join(each)))
    return {target: list(each) for target, each in found.items()}


@lru_cache(4096)
def _target(folder: str, reference: str) -> str:
    return posixpath.normpath(f"{folder}/{unquote(reference.partition('?')[0])}")


def _indexed(text: Text, path: str) -> IndexedText:
    title = text.title or posixpath.basename(path)
    # In "12.3. json — JSON encoder — The Manual", the name is "json".
    name = _SUBTITLE.split(_NUMBERING.sub("", title), maxsplit=1)[0]
    title_shares = dict.fromkeys(terms(title), 0.0) | shares(name)
    counts = term_counts("\n".join(text.pages), MOST_TERMS)
    is_whole = text.whole and len(counts) < MOST_TERMS
    counts.update(title_shares.keys() - counts.keys())
    return IndexedText(
        path,
        text.route,
        title,
        text.pages,
        # A plain dictionary is unpickled in half the time.
        dict(counts),
        [term for term in term_counts("\n".join(text.menus), MOST_TERMS) if term not in counts],
        title_shares,
        _heading_shares(text.headings),
        _link_terms(text.links, posixpath.dirname(path)),
        is_whole,
    )


def read(source: TextSource, path: str) -> list[IndexedText]:
    """Reads the file that the disc will have at `path`. Each route of an app is a document of its own."""
    return [_indexed(text, path) for text in extract(source)]


def read_pickled(source: TextSource, path: str) -> list[tuple[bytes, int, bool]]:
    """As `read`, for a caller that only stores the documents. Each comes with its `length` and `whole`."""
    return [(pickle.dumps(reading), reading.length, reading.whole) for reading in read(source, path)]
