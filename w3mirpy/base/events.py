"""What a job tells whoever started it: events while it runs, and a summary at its end."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from w3mirpy.base.transfers import Transfers

T = TypeVar("T")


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
    """Visits, whatever came of them."""
    queued: int = 0
    received: int = 0
    """Bytes."""


class Level(Enum):
    NOTICE = auto()
    WARNING = auto()
    ERROR = auto()


class Message(NamedTuple):
    """Something for a person to read."""

    level: Level
    text: str


class Progress(NamedTuple):
    tally: Tally
    """The run's own totals, which go on changing."""


class DownloadsBegan(NamedTuple):
    transfers: "Transfers"
    """The downloads under way, from now until the run ends."""


class StepProgress(NamedTuple):
    """How far a job other than a run has come with one step of its work."""

    step: str
    done: int
    total: int


class DocumentFetched(NamedTuple):
    url: str
    name: str
    """Its file in the mirror. Empty if it has none yet, and in a one-off."""
    size: int


class DocumentUnchanged(NamedTuple):
    url: str
    name: str


class DocumentRemoved(NamedTuple):
    url: str
    name: str


class UrlRedirected(NamedTuple):
    url: str
    location: str


class UrlSkipped(NamedTuple):
    url: str
    cause: str


class UrlFailed(NamedTuple):
    url: str
    cause: str
    makes_run_partial: bool


class DeadLink(NamedTuple):
    url: str
    cause: str


class WrongGuess(NamedTuple):
    url: str


class SitemapVisited(NamedTuple):
    url: str


class LinksListed(NamedTuple):
    """One document's links, under `list-urls`."""

    urls: list[str]


class FileWritten(NamedTuple):
    name: str


class RequestServed(NamedTuple):
    """`w3mir serve` has answered a browser. Alone of all events, it comes from other threads than the job's."""

    request_line: str
    status: int


VisitEvent = (
    DocumentFetched
    | DocumentUnchanged
    | UrlRedirected
    | UrlSkipped
    | UrlFailed
    | DeadLink
    | WrongGuess
    | SitemapVisited
)
ProgressEvent = Progress | DownloadsBegan | StepProgress
Event = Message | ProgressEvent | VisitEvent | Document | DocumentRemoved | LinksListed | FileWritten | RequestServed


class Observer:
    """Is told what a job does, in the thread that started the job. This one does nothing; others override `emit`."""

    wants_documents = False
    """Whether it gets a `Document` for each new body, which costs time."""

    def emit(self, event: Event) -> None: ...

    def notice(self, text: str) -> None:
        self.emit(Message(Level.NOTICE, text))

    def warning(self, text: str) -> None:
        self.emit(Message(Level.WARNING, text))

    def error(self, text: str) -> None:
        self.emit(Message(Level.ERROR, text))


class Step:
    """Counts the work done in one step of a job, and tells the observer."""

    def __init__(self, observer: Observer, name: str, total: int) -> None:
        self._observer, self._name, self._total = observer, name, total
        self._done = 0

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        self._observer.emit(StepProgress(self._name, self._done, self._total))

    def counting(self, items: Iterable[T]) -> Iterator[T]:
        """Yields the items, and counts each when the next is asked for."""
        self.advance(0)
        for item in items:
            yield item
            self.advance()


class DocumentListener(Observer):
    """Passes documents on to a callback."""

    wants_documents = True

    def __init__(self, callback: Callable[[Document], object]) -> None:
        self._callback = callback

    def emit(self, event: Event) -> None:
        if isinstance(event, Document):
            self._callback(event)
