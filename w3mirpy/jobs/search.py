"""Searches the text of a mirror. Documents are read, and words told apart, as for the search of a disc."""

import contextlib
import time
from functools import partial
from typing import NamedTuple

from w3mirpy.base.events import Observer, Step
from w3mirpy.base.processes import HelperError, HelperProcesses
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.disc.search.passages import passages
from w3mirpy.outputs.disc.search.reading import IndexedText, read
from w3mirpy.outputs.disc.search.words import folded, terms
from w3mirpy.outputs.reader import MirrorReader, open_mirror
from w3mirpy.outputs.text.extraction import READABLE, TextSource
from w3mirpy.outputs.text.sources import SECONDS_A_FILE, source_of
from w3mirpy.store.objects import digest
from w3mirpy.store.search_index import IndexedDocument, SearchIndex, open_index

_MOST_HITS = 30
_MOST_REPEATS = 8
"""A word that a document has more often than this counts no more for it."""
_COMMIT_SECONDS = 1


class Hit(NamedTuple):
    url: str
    name: str
    title: str
    snippet: str


class _Source(NamedTuple):
    text: TextSource
    hash: str
    url: str


def _sources(reader: MirrorReader) -> dict[str, _Source]:
    sources = {}
    for resource in reader.store.queries.copies_of_type(*READABLE):
        if resource.has_own_file and (file := reader.file(resource.copy.name)):
            text, served = source_of(reader, resource), resource.response.hash
            hash = digest(ascii((served, text.shown)).encode()) if text.shown else served
            sources[file.path] = _Source(text, hash, resource.url)
    return sources


def _put(index: SearchIndex, name: str, source: _Source, readings: list[IndexedText]) -> None:
    """The routes of an app count as text of its page."""
    page = readings[0]
    snippets = [passage.text for reading in readings for passage in passages(reading)]
    counts = (each for reading in readings for each in reading.counts.items())
    repeated = (term for term, count in counts for _ in range(min(count, _MOST_REPEATS)))
    index.put(IndexedDocument(name, source.hash, source.url, page.title, snippets), page.title_shares, repeated)


def update_index(place: MirrorPlace, observer: Observer) -> int:
    """Reads the documents that are new or changed, and returns how many the index has. It may be stopped midway."""
    root = place.root()
    with open_mirror(root) as reader:
        sources = _sources(reader)
    with open_index(root) as index, contextlib.closing(HelperProcesses()) as helpers:
        known = index.hashes()
        for name in known.keys() - sources.keys():
            index.remove(name)
        unread = {name: source for name, source in sources.items() if known.get(name) != source.hash}
        committed = time.monotonic()
        for name, source in Step(observer, "Reading the pages", len(unread)).counting(unread.items()):
            task = partial(read, source.text, name)
            try:
                _put(index, name, source, helpers.call(task, seconds=SECONDS_A_FILE))
            except HelperError as error:
                index.remove(name)
                observer.warning(f"{name} is left out of the search: {error}")
            if time.monotonic() - committed > _COMMIT_SECONDS:
                index.commit()
                committed = time.monotonic()
        index.commit()
        return len(index.hashes())


def _snippet(passages: list[str], wanted: list[str]) -> str:
    return max(passages, key=lambda passage: len([term for term in wanted if term in folded(passage)]), default="")


def search(place: MirrorPlace, query: str) -> tuple[int, list[Hit]]:
    """Returns how many indexed documents have every word of the query, and the best. A word may be cut short."""
    root, wanted = place.root(), terms(query)
    with open_mirror(root, brief=True), open_index(root) as index:
        total, best = index.find(wanted, _MOST_HITS) if wanted else (0, [])
    return total, [Hit(each.url, each.name, each.title, _snippet(each.passages, wanted)) for each in best]
