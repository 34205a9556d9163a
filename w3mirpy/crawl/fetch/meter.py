"""Counts what is received, and holds a run to its `Rate` and its budgets."""

import threading
import time
from enum import StrEnum

from w3mirpy.base.transfers import Transfers
from w3mirpy.config.settings import Settings


class Budget(StrEnum):
    FILES = "Max-Files"
    BYTES = "Max-Bytes"
    TIME = "Max-Time"


class Meter:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._began = self._paid_until = time.monotonic()
        self.received = 0
        self.transfers = Transfers()
        self.abandoned = threading.Event()
        """Set when nobody waits for the downloads that are under way."""

    def add(self, size: int) -> None:
        """Counts `size` bytes, and waits for as long as `Rate` asks."""
        with self._lock:
            self.received += size
            if not self._settings.rate:
                return
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now - 0.1) + size / self._settings.rate
            wait = self._paid_until - now
        self.abandoned.wait(wait)

    def is_overtime(self, grace: float = 0) -> bool:
        """Whether `Max-Time` has been over for at least `grace` seconds."""
        limit = self._settings.max_time
        return limit is not None and time.monotonic() - self._began >= limit + grace

    def exhausted(self, *, files: int = 0) -> Budget | None:
        """The budget that is used up, if any, now that this many `files` have been stored."""
        settings = self._settings
        if settings.max_bytes and self.received >= settings.max_bytes:
            return Budget.BYTES
        if self.is_overtime():
            return Budget.TIME
        if settings.max_files and files >= settings.max_files:
            return Budget.FILES
        return None
