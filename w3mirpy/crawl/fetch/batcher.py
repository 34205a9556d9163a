"""The thread that processes texts, as many at a time as have arrived.

Handing a small page to a helper process costs about as much as reading it. A batch pays that once, and so lets another
core read the pages while this one fetches and records.
"""

import threading
from collections.abc import Callable, Sequence

from w3mirpy.base.stop import StoppedError
from w3mirpy.crawl.fetch.bodies import BodyProcessor
from w3mirpy.crawl.fetch.job import Job
from w3mirpy.crawl.fetch.results import Downloaded, Result
from w3mirpy.links import media

_MOST_WAITING = 32
_MOST_BYTES = 2 << 20
"""Pages that come to more are large enough to go singly, and to keep a second helper busy."""

Report = tuple[Job, Result] | BaseException
"""What the thread that owns the record is told of a job."""


class Batcher:
    """Safe to share between threads."""

    def __init__(self, bodies: BodyProcessor, finish: Callable[[Sequence[Report], int], None]) -> None:
        """`finish` is given what came of a batch, and how many jobs it had."""
        self._bodies, self._finish = bodies, finish
        self._waiting: list[tuple[Job, Downloaded]] = []
        self._waiting_bytes = 0
        self._changed = threading.Condition(threading.Lock())
        self._is_closed = False
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def wants(self, downloaded: Downloaded) -> bool:
        response = downloaded.response
        return response.type in media.SCANNED_TEXTS and self._waiting_bytes + response.size <= _MOST_BYTES

    def add(self, job: Job, downloaded: Downloaded) -> None:
        """Waits if the next batch is full. After `close`, the body is dropped."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < _MOST_WAITING or self._is_closed)
            self._waiting.append((job, downloaded))
            self._waiting_bytes += downloaded.response.size
            self._changed.notify()

    def close(self) -> None:
        """Has the thread end after the batch that it has in hand."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _take(self) -> list[tuple[Job, Downloaded]]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            batch, self._waiting, self._waiting_bytes = self._waiting, [], 0
            self._changed.notify_all()
            return [] if self._is_closed else batch

    def _work(self) -> None:
        while batch := self._take():
            self._finish(self._process(batch), len(batch))

    def _process(self, batch: list[tuple[Job, Downloaded]]) -> Sequence[Report]:
        try:
            return self._bodies.process_together(batch)
        except StoppedError:
            return []
        except BaseException as error:
            return [error]
