"""A run's side of `store.live`: it shows how the run is doing, and obeys requests to pause and to skip.

All of this is a courtesy. If it cannot be done, the run goes on without it.
"""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Iterator

from w3mirpy.base.events import DownloadsBegan, Event, Message, Observer, Progress
from w3mirpy.base.stop import Stop, StoppedError
from w3mirpy.base.transfers import Transfers
from w3mirpy.config.settings import Settings
from w3mirpy.store.live import ActiveDownload, Ending, LiveFolder, RunNote
from w3mirpy.store.store import Store

_TICK_SECONDS = 0.25
_TICKS_OF_RATE = 12


class LiveRun(Observer):
    """Stands between a run and its observer. Close it after the store, so that a mirror at rest is never locked."""

    def __init__(self, settings: Settings, observer: Observer, stop: Stop) -> None:
        self.wants_documents = observer.wants_documents
        self._observer, self._stop = observer, stop
        self._folder = LiveFolder(settings.root, settings.umask)
        self._note = RunNote(began=time.time(), written=time.time())
        self._transfers = Transfers()
        self._samples = deque([(time.monotonic(), 0)], _TICKS_OF_RATE)
        self._ended = threading.Event()
        self._is_paused = False

    def emit(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._note.tally = event.tally
        elif isinstance(event, Message):
            self._note.message = event.text
        elif isinstance(event, DownloadsBegan):
            self._transfers = event.transfers
        self._observer.emit(event)

    @contextlib.contextmanager
    def showing(self, store: Store) -> Iterator[None]:
        """Shows the block as a run of this mirror, and notes how it ends."""
        note = self._note
        if earlier := self._folder.read_note():
            note.last_complete, note.files, note.size = earlier.last_complete, earlier.files, earlier.size
        self._take_last_run(store)
        with contextlib.suppress(OSError):
            self._folder.lock()
        self._write()
        ticker = threading.Thread(target=self._tick_until_ended, daemon=True)
        ticker.start()
        try:
            yield
            self._take_last_run(store)
            note.files, note.size = store.queries.files_and_bytes()
            note.ending = Ending.FINISHED
        except (StoppedError, KeyboardInterrupt):
            note.ending = Ending.PAUSED if self._is_paused else Ending.INTERRUPTED
            raise
        except Exception as error:
            note.ending, note.message = Ending.FAILED, str(error)
            raise
        finally:
            self._ended.set()
            ticker.join()
            note.active, note.rate = [], 0
            self._write()

    def _take_last_run(self, store: Store) -> None:
        if last := store.state.last_run:
            self._note.finished = last.ended
            if not last.exit_code:
                self._note.last_complete = last.ended

    def close(self) -> None:
        self._folder.unlock()

    def _tick_until_ended(self) -> None:
        while not self._ended.wait(_TICK_SECONDS):
            with contextlib.suppress(OSError):
                self._folder.obey_requests(pause=self._pause, skip=self._transfers.skip)
            self._measure()
            self._write()

    def _pause(self) -> None:
        self._is_paused = True
        self._stop.request()

    def _measure(self) -> None:
        note, now = self._note, time.monotonic()
        since, before = self._samples[0]
        note.rate = int((note.tally.received - before) / (now - since))
        self._samples.append((now, note.tally.received))
        transfers = self._transfers.under_way()
        note.active = [ActiveDownload(each.url, each.received, each.size, each.media_type) for each in transfers]

    def _write(self) -> None:
        self._note.written = time.time()
        # The disk may be full.
        with contextlib.suppress(OSError):
            self._folder.write_note(self._note)
