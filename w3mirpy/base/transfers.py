"""The downloads under way in a run, which another thread may list and skip."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from w3mirpy.base.stop import Stop


@dataclass(eq=False)
class Transfer:
    """One download. The worker that makes it keeps the figures up to date."""

    url: str
    received: int = 0
    size: int | None = None
    """None until the server has told it."""
    media_type: str = ""
    skip: Stop = field(default_factory=Stop)
    """Is requested when the user gives this download up."""


class Transfers:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._under_way: list[Transfer] = []
        self._skipped: set[str] = set()
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def tracking(self, url: str) -> Iterator[Transfer]:
        """Lists the download for as long as the block lasts."""
        transfer = Transfer(url)
        with self._lock:
            self._under_way.append(transfer)
            if url in self._skipped:
                transfer.skip.request()
        try:
            yield transfer
        finally:
            with self._lock:
                self._under_way.remove(transfer)

    def under_way(self) -> list[Transfer]:
        """Returns the downloads, oldest first."""
        with self._lock:
            return list(self._under_way)

    def skip(self, url: str) -> None:
        """Gives up the download of `url`, whether it is under way or has yet to begin."""
        with self._lock:
            self._skipped.add(url)
            for transfer in self._under_way:
                if transfer.url == url:
                    transfer.skip.request()
