"""One visit to one URL: what a worker is told, and what it reports."""

from dataclasses import dataclass, field

from w3mirpy.links.sitemap import Listing
from w3mirpy.reading import Drafting, Reading
from w3mirpy.store.record import Doc, Version


@dataclass
class Job:
    number: int
    """Its entry in the queue."""
    doc: Doc
    url: str
    headers: dict[str, str]
    neighbours: tuple[str, ...] = ()
    has_original: bool = False
    drafting: Drafting | None = None
    failures: int = 0
    furthest: int = 0
    """The most bytes of the body that any try has left on disk."""


@dataclass
class Result:
    job: Job
    outcome: str
    url: str = ""
    """The address that answered."""
    version: Version = field(default_factory=Version)
    reason: str = ""
    detail: str = ""
    location: str = ""
    body: bytes | str = b""
    """The bytes, or the path of the temporary file that holds them."""
    listed: bytes = b""
    """The bytes again, if their links are to be printed."""
    reading: Reading | None = None
    listings: list[Listing] = field(default_factory=list)
    text: str = ""
    """A digest of what the page shows, if its address may be part of a trap."""


class BusyError(Exception):
    """The host asks to be left alone for `seconds`."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


class StoppedError(Exception):
    """The run is ending. The URL stays in the queue."""
