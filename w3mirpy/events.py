"""What a run tells whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Document:
    """A document that the server has just sent, new or changed."""

    url: str
    media_type: str
    size: int
    links: tuple[str, ...]
    read: Callable[[], bytes] = field(repr=False)
    """Returns the bytes as served. Valid until the callback returns."""


@dataclass(frozen=True)
class Summary:
    """How a run ended."""

    exit_code: int
    """0 if the mirror is complete, 3 if it is partial."""
    fetched: int
    unchanged: int
    removed: int
    failed: int
    dead_links: int
    bytes_received: int
    start_file: Path | None
    """The file to open."""


@dataclass
class Tally:
    """The running totals of one run."""

    fetched: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    dead: int = 0
    done: int = 0
    queued: int = 0
    received: int = 0


class Observer:
    """Hears everything and does nothing. All calls come from the thread that started the run."""

    wants_documents = False

    def notice(self, message: str) -> None: ...

    def warning(self, message: str) -> None: ...

    def error(self, message: str) -> None: ...

    def visited(self, subject: str, what: str, *, routine: bool = False) -> None:
        """One URL or file is dealt with. Routine visits are those that changed nothing."""

    def progress(self, tally: Tally) -> None: ...

    def listed(self, urls: list[str]) -> None:
        """One document's links, under `list-urls`."""

    def document(self, document: Document) -> None: ...


class Listener(Observer):
    """Passes documents on to a callback."""

    def __init__(self, callback: Callable[[Document], object] | None) -> None:
        self._callback, self.wants_documents = callback, callback is not None

    def document(self, document: Document) -> None:
        if self._callback:
            self._callback(document)
