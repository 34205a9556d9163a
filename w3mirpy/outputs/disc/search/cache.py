"""Reads every searchable file once, and keeps the results on disk for the index of any disc."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from w3mirpy.base.processes import HelperError, HelperProcesses
from w3mirpy.outputs.disc.files import Scratch
from w3mirpy.outputs.disc.search.reading import IndexedText, read_pickled
from w3mirpy.outputs.text.extraction import TextSource
from w3mirpy.outputs.text.sources import read_each


class TextCache:
    """The documents of an index, in order. One that cannot be read is left out, with a warning."""

    def __init__(
        self,
        sources: Iterable[tuple[str, TextSource]],
        scratch: Scratch,
        helpers: HelperProcesses,
        warn: Callable[[str], None],
    ) -> None:
        """`sources` has the files to read, each with its path on the disc."""
        self._file = scratch.new_path()
        self.paths: list[str] = []
        """The file of each document. Those of an app's routes follow their page, and have the same."""
        lengths = 0
        tasks = ((path, partial(read_pickled, source, path)) for path, source in sources)
        with self._file.open("wb") as stream:
            for path, readings in read_each(helpers, tasks):
                if isinstance(readings, HelperError):
                    warn(f"{path} is left out of the search: {readings}")
                    continue
                for pickled, length, is_whole in readings or ():
                    if not is_whole:
                        warn(f"{path} is very long; only its first part can be searched")
                    self.paths.append(path)
                    lengths += length
                    stream.write(pickled)
        self.usual_length = lengths / max(1, len(self.paths))

    def __iter__(self) -> Iterator[IndexedText]:
        with self._file.open("rb") as stream:
            for _ in self.paths:
                yield pickle.load(stream)
