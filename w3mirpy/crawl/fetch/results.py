"""The ways in which a visit can end. Only `Missing` and `Redirected` say that a document has left its address."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from w3mirpy.links.feeds import FeedEntry
from w3mirpy.links.model import Header
from w3mirpy.links.sitemap import SitemapEntry
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import Extracted, Unreadable
from w3mirpy.store.model import Response
from w3mirpy.store.objects import TemporaryFile


@dataclass
class Answered:
    """The base of the results that say something about the document."""

    url: str
    """The spelling that answered. Empty if the record was trusted, and the server was not asked."""


@dataclass
class Fetched(Answered):
    """A new or changed body."""

    response: Response
    file: TemporaryFile
    """The body, or the page that was pre-rendered from it."""
    links: Extracted | Unreadable | None
    """None for a type that has no links."""
    text_digest: str = ""
    """Sums up what the page shows, if its address may be part of a trap."""
    body_to_list: bytes = b""
    """The body again, if its links are to be listed."""


@dataclass
class NotModified(Answered):
    response: Response | None = None
    """Given if the same body came again, since its validators may be new."""


@dataclass
class Redirected(Answered):
    status: int
    location: str
    fragment: str


@dataclass
class Missing(Answered):
    """The server says that there is no such document: 404 or 410."""

    status: int


@dataclass
class Broken(Answered):
    """Another kind of dead link, such as a 400 or a redirect loop. A copy stays, with its links."""

    reason: str


@dataclass
class SitemapRead(Answered):
    response: Response
    entries: list[SitemapEntry]


@dataclass
class FeedRead(Answered):
    """A preset's feed of changes."""

    entries: list[FeedEntry]


@dataclass
class Failed:
    """We could not find out what the site has there. A copy stays, with its links."""

    reason: str


@dataclass
class Skipped:
    """We chose not to ask, or not to take the body."""

    reason: Reason
    detail: str = ""


NO_DOCUMENT_BEFORE = "not asked for, as there was no document there last time"
"""The detail of an unasked visit whose recorded answer is an error or a redirect.

The crawl compares recorded details with this text, to find the redirect targets that it must ask for after all.
"""
WRONG_BEFORE = Skipped(Reason.WRONG_GUESS, NO_DOCUMENT_BEFORE)
"""For an unasked guess that was missing. It is skipped, not dead, so that a link to it brings another visit."""

Result = Fetched | NotModified | Redirected | Missing | Broken | SitemapRead | FeedRead | Failed | Skipped


@dataclass
class Downloaded:
    """A body as it came off the connection. `BodyProcessor` makes a result of it."""

    url: str
    response: Response
    body: bytes | Path
    headers: Sequence[Header] = ()
    """As `Scan.headers`."""

    def read(self) -> bytes:
        return self.body if isinstance(self.body, bytes) else self.body.read_bytes()
