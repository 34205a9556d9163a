"""Puts rewritten documents on disk, with their originals kept first. Large ones go through other threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from w3mirpy.base.dates import moment
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import digest
from w3mirpy.store.store import Store

_ONE_BLOCK = 4 << 10
_WORTH_A_THREAD = 16 << 10
_MOST_WAITING = 8 << 20

_Prepared = tuple[str, str]
"""The hash, and the temporary file unless the one in place has that hash."""


class Writer:
    """Compressing, hashing and writing need no interpreter lock, so they go on while the next page's links are made."""

    def __init__(self, store: Store, done: Callable[[Resource, bool], None]) -> None:
        """`done` is told each document whose file is in order, and whether that took a write."""
        self._store, self._done = store, done
        self._pool = ThreadPoolExecutor(2)
        self._waiting: deque[tuple[Resource, Future[_Prepared]]] = deque()
        self._size = 0

    def write(self, resource: Resource, original: bytes, data: bytes) -> None:
        """Has `data` become the file of `resource`, at the latest when `finish` returns."""
        store = self._store
        file = store.tree.get(resource.copy.name)
        is_fresh = file and file.run == store.tree.run and file.hash == resource.response.hash
        if file and is_fresh and len(original) <= _ONE_BLOCK:
            # Compressing would free no space, and making a file costs more than all the rest.
            store.objects.link(resource.response.hash, store.tree.location(resource.copy.name))
        hash_on_disk = file.hash if file and not is_fresh and store.tree.is_intact(file) else ""
        if resource.response.size < _WORTH_A_THREAD:
            self._enter(resource, self._prepare(resource, original, data, hash_on_disk))
            return
        self._waiting.append((resource, self._pool.submit(self._prepare, resource, original, data, hash_on_disk)))
        self._size += resource.response.size
        while self._waiting and (self._size > _MOST_WAITING or self._waiting[0][1].done()):
            self._enter_oldest()

    def _prepare(self, resource: Resource, original: bytes, data: bytes, hash_on_disk: str) -> _Prepared:
        objects, hash = self._store.objects, digest(data)
        objects.put(resource.response.hash, original)
        return hash, "" if hash == hash_on_disk else objects.write_temporary(data)

    def _enter_oldest(self) -> None:
        resource, future = self._waiting.popleft()
        self._size -= resource.response.size
        self._enter(resource, future.result())

    def _enter(self, resource: Resource, prepared: _Prepared) -> None:
        hash, temporary = prepared
        if temporary:
            self._store.tree.put(
                resource.copy.name,
                temporary,
                hash,
                resource.id,
                resource.response.hash,
                moment(resource.response.modified),
            )
        else:
            self._store.tree.assign(resource.copy.name, resource.id, resource.response.hash)
        self._done(resource, bool(temporary))

    def finish(self) -> None:
        while self._waiting:
            self._enter_oldest()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
