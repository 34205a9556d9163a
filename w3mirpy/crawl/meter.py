"""Counts what is received, and holds a run to its `Rate` and its budgets."""

import threading
import time

from w3mirpy.config.settings import Settings


class Meter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self.began = self._paid_until = time.monotonic()
        self.received = 0
        self.abandoned = threading.Event()
        """Set when nobody waits for the downloads that are under way."""

    def add(self, size: int) -> None:
        with self._lock:
            self.received += size
            if not self._settings.rate:
                return
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now - 0.1) + size / self._settings.rate
            wait = self._paid_until - now
        self.abandoned.wait(wait)

    @property
    def overtime(self) -> float:
        return time.monotonic() - self.began - self._settings.max_time if self._settings.max_time else -1

    @property
    def spent(self) -> str:
        """The directive whose budget is used up, or nothing."""
        if self._settings.max_bytes and self.received >= self._settings.max_bytes:
            return "Max-Bytes"
        return "Max-Time" if self.overtime >= 0 else ""
