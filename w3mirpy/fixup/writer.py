"""Puts rewritten documents on disk, with their originals kept first. Large ones go through other threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from w3mirpy.dates import moment
from w3mirpy.store.objects import digest
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store

_ONE_BLOCK = 4 << 10
_WORTH_A_THREAD = 16 << 10
_MOST_WAITING = 8 << 20

_Prepared = tuple[str, str]
"""The hash, and the temporary file unless the one in place has that hash."""


class Writer:
    """Compressing, hashing and writing need no interpreter lock, so they go on while the next page's links are made."""

    def __init__(self, store: Store, done: Callable[[Doc, bool], None]) -> None:
        """`done` is told each document whose file is in order, and whether that took a write."""
        self._store, self._done = store, done
        self._pool = ThreadPoolExecutor(2)
        self._waiting: deque[tuple[Doc, Future[_Prepared]]] = deque()
        self._size = 0

    def write(self, doc: Doc, original: bytes, data: bytes) -> None:
        store = self._store
        file = store.tree.get(doc.name)
        is_fresh = file and file.run == store.tree.run and file.hash == doc.hash
        if file and is_fresh and len(original) <= _ONE_BLOCK:
            # Compressing would free no space, and making a file costs more than all the rest.
            store.objects.link(doc.hash, store.tree.location(doc.name))
        present = file.hash if file and not is_fresh and store.tree.is_intact(file) else ""
        if doc.size < _WORTH_A_THREAD:
            self._enter(doc, self._prepare(doc, original, data, present))
            return
        self._waiting.append((doc, self._pool.submit(self._prepare, doc, original, data, present)))
        self._size += doc.size
        while self._waiting and (self._size > _MOST_WAITING or self._waiting[0][1].done()):
            self._enter_oldest()

    def _prepare(self, doc: Doc, original: bytes, data: bytes, present: str) -> _Prepared:
        objects, hash = self._store.objects, digest(data)
        objects.put(doc.hash, original)
        return hash, "" if hash == present else objects.write_temporary(data)

    def _enter_oldest(self) -> None:
        doc, future = self._waiting.popleft()
        self._size -= doc.size
        self._enter(doc, future.result())

    def _enter(self, doc: Doc, prepared: _Prepared) -> None:
        hash, temporary = prepared
        if temporary:
            self._store.tree.put(doc.name, temporary, hash, doc.id, doc.hash, moment(doc.modified))
        else:
            self._store.tree.assign(doc.name, doc.id, doc.hash)
        self._done(doc, bool(temporary))

    def finish(self) -> None:
        while self._waiting:
            self._enter_oldest()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
