"""Hands a mirror's documents to the helper processes that read them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from w3mirpy.base.processes import HelperError, HelperProcesses
from w3mirpy.outputs.reader import MirrorReader
from w3mirpy.outputs.text.extraction import TextSource
from w3mirpy.store.model import Resource

SECONDS_A_FILE = 600
_THREADS = 3
_AHEAD = 2 * _THREADS

Item = TypeVar("Item")
Result = TypeVar("Result")


def source_of(reader: MirrorReader, resource: Resource) -> TextSource:
    """Returns what it takes to read the file of this resource."""
    response = resource.response
    location = reader.store.tree.location(resource.copy.name)
    return TextSource(location, response.type, response.charset, reader.shown_texts(resource))


def read_each(
    helpers: HelperProcesses, tasks: Iterable[tuple[Item, Callable[[], Result] | None]]
) -> Iterator[tuple[Item, Result | HelperError | None]]:
    """Yields each item in order, with its task's result or error, while the next few tasks run.

    An item without a task gets None.
    """

    def outcome(task: Callable[[], Result] | None) -> Result | HelperError | None:
        try:
            return helpers.call(task, seconds=SECONDS_A_FILE) if task else None
        except HelperError as error:
            return error

    pool = ThreadPoolExecutor(_THREADS)
    waiting: deque[tuple[Item, Future[Result | HelperError | None]]] = deque()
    try:
        for item, task in tasks:
            waiting.append((item, pool.submit(outcome, task)))
            if len(waiting) > _AHEAD:
                first, future = waiting.popleft()
                yield first, future.result()
        for item, future in waiting:
            yield item, future.result()
    finally:
        # After an interrupt, the calls under way end when their helpers are closed.
        pool.shutdown(wait=False, cancel_futures=True)
