"""What a run tells whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Document:
    """A document that the server has just sent, new or changed."""

    url: str
    media_type: str
    size: int
    links: tuple[str, ...]
    read: Callable[[], bytes] = field(repr=False)
    """Returns the bytes as served. Valid until the callback returns."""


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
