"""Reads every searchable file once, and keeps the readings on disk for the index of any disc."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from w3mirpy.disc.items import Item, Scratch
from w3mirpy.disc.search.reading import Reading
from w3mirpy.helpers import HelperError, Helpers
from w3mirpy.links import media

SEARCHABLE = (*media.PAGES, media.TEXT, media.PDF)
_SECONDS_A_FILE = 600
_READERS = min(3, os.cpu_count() or 1)


class Library:
    def __init__(self, scratch: Scratch, helpers: Helpers, warn: Callable[[str], None]) -> None:
        self._file = scratch.new_path()
        self._helpers, self._warn = helpers, warn
        self._offsets: dict[str, int] = {}

    def read_all(self, documents: Iterable[tuple[Item, str]]) -> None:
        """`documents` gives each file with its media type."""
        pool = ThreadPoolExecutor(_READERS)
        waiting: deque[tuple[Item, Future[Reading]]] = deque()
        try:
            for item, media_type in documents:
                arguments = "w3mirpy.disc.search.reading:read", item.source, item.path, media_type
                waiting.append((item, pool.submit(self._helpers.call, *arguments, seconds=_SECONDS_A_FILE)))
                if len(waiting) > 2 * _READERS:
                    self._keep(*waiting.popleft())
            while waiting:
                self._keep(*waiting.popleft())
        finally:
            # After an interrupt, the calls under way end when their helpers are closed.
            pool.shutdown(wait=False, cancel_futures=True)

    def _keep(self, item: Item, future: Future[Reading]) -> None:
        try:
            reading = future.result()
        except HelperError as error:
            self._warn(f"{item.path} is left out of the search: {error}")
            return
        if not reading.whole:
            self._warn(f"{item.path} is very long; only its first part can be searched")
        with self._file.open("ab") as file:
            self._offsets[item.path] = file.tell()
            pickle.dump(reading, file)

    def __contains__(self, path: str) -> bool:
        return path in self._offsets

    def __getitem__(self, path: str) -> Reading:
        with self._file.open("rb") as file:
            file.seek(self._offsets[path])
            reading: Reading = pickle.load(file)
        return reading
