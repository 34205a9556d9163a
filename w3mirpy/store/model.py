"""What the record knows about one URL.

A `Resource` is its row as it was when it was read. The verbs of `store.resources` change the row, not the object.
The classes are not frozen only because that would make reading a row four times as slow.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from w3mirpy.scope import roles

OK = 200
MISSING_STATUSES = (404, 410)
"""With these the server says that there is no such document."""
NO_STATUS = 0
"""The status of a URL that the server has not answered."""
PIECED_TOGETHER = 'W/"w3mir-import"'
"""The ETag of a copy that an import made from a converted file. No server confirms it, so an update fetches it."""


class Outcome(StrEnum):
    """How the last visit to a URL ended."""

    UNVISITED = auto()
    QUEUED = auto()
    FETCHED = auto()
    UNCHANGED = auto()
    REDIRECTED = auto()
    DEAD = auto()
    """A dead link. The mirror is complete without it."""
    FAILED = auto()
    """We do not know what the site has there."""
    EXCLUDED = auto()
    """The config keeps it out."""
    SKIPPED = auto()
    """The config lets it in, but something else, such as robots.txt, kept it out."""


CURRENT_OUTCOMES = (Outcome.FETCHED, Outcome.UNCHANGED)
"""After these the record has what the site has there."""


class FileState(Enum):
    CLEAN = auto()
    STALE = auto()
    """The file must be made again."""
    PRERENDERED = auto()
    """The file was made on a guess about where its links lead, which has yet to be checked."""


@dataclass(slots=True)
class Response:
    """One answer of the server."""

    status: int = NO_STATUS
    hash: str = ""
    """The SHA-256 of the body as served. Empty if no body is kept."""
    size: int = 0
    type: str = ""
    charset: str = ""
    etag: str = ""
    modified: str = ""
    filename: str = ""
    """The name that the server offered for a download."""
    robots: str = ""
    """The words of X-Robots-Tag headers."""
    fetched: int = 0
    """When it arrived, in seconds since 1970."""
    target: int | None = None
    """The resource that it redirects to."""
    fragment: str = ""
    """The fragment that the redirect adds."""
    scanner_id: str = ""
    """How its links were read; see `LinkExtractor.id`. Empty if they have not been read."""


@dataclass(slots=True)
class Copy:
    """Where and how a resource stands in the mirror."""

    name: str
    """Its file, relative to the mirror. Empty if it has none."""
    wanted: str
    """The name that it would have if no other resource had claimed that."""
    shares_file_with: int | None
    """The resource with the same bytes that owns the file, as `/` and `/index.html` have one file."""
    adopted: bool
    """Its bytes are a file of w3mir 1.0.10, not what the server sent."""
    pinned: bool
    """It keeps its name and is linked to, whatever the rules say. An add-only run or a restore put it there."""
    counted_last_pass: bool
    """It is one of the pages that the last applied pass found, against which a mass loss is measured."""
    gone: bool
    """The site has dropped it, or nothing leads to it any more. `Options: remove` deletes such copies."""
    file_state: FileState
    inbound_links_stale: bool
    """The files that link to it must be made again."""


class Discovery(NamedTuple):
    """How the last traversal that came to a resource got there."""

    traversal: int
    roles: int
    """Bits of `scope.roles`."""
    depth: int
    """Link hops from a start URL."""
    redirects: int
    """How many redirects in a row led here."""
    nesting: int
    """How many requisites in a row led here, as when stylesheets import each other."""
    via: int | None
    """The resource that led here."""


@dataclass(slots=True)
class LastCheck:
    """The last visit to a resource."""

    pass_number: int
    """The pass that made it. 0 if the resource must be asked for again."""
    time: int
    """When the server last confirmed what the record has, in seconds since 1970. 0 if it has not."""
    lastmod: str
    """Its date in the sitemap now."""
    lastmod_then: str
    """Its date in the sitemap at `time`."""
    outcome: Outcome
    reason: str
    """A `Reason`, or the description of a failure."""
    detail: str
    """The line that decided, or what to do about it."""

    @property
    def is_missing(self) -> bool:
        """Whether the server said that there is no such document."""
        # Only the reason tells: the response is still the old one while the change is held.
        return self.outcome is Outcome.DEAD and self.reason.startswith(tuple(map(str, MISSING_STATUSES)))

    @property
    def is_refused(self) -> bool:
        """Whether the server wanted a login, or refused the one that we have."""
        return self.reason.startswith(("401", "403"))

    @property
    def explanation(self) -> str:
        return f"{self.reason}: {self.detail}" if self.reason and self.detail else self.reason or self.detail


@dataclass(slots=True)
class Resource:
    """A URL that the record knows."""

    id: int
    key: str
    """Its identity, which all spellings of its URL share."""
    url: str
    response: Response
    """The answer that the mirror shows. A newer one may be held."""
    copy: Copy
    discovery: Discovery
    last_check: LastCheck

    @property
    def has_copy(self) -> bool:
        """Whether the mirror has its body. That stays true when it redirects or is gone, until it is removed."""
        return bool(self.response.hash)

    @property
    def has_own_file(self) -> bool:
        return bool(self.response.hash) and not self.copy.shares_file_with

    @property
    def is_start(self) -> bool:
        return bool(self.discovery.roles & roles.START)

    @property
    def is_sitemap(self) -> bool:
        """Whether this row stands for a URL read as a sitemap. A mirrored copy of that URL has a row of its own."""
        return bool(self.discovery.roles & roles.SITEMAP)

    @property
    def is_guess(self) -> bool:
        """Whether nothing but a guess says that it exists."""
        return roles.is_only_guessed(self.discovery.roles) and not self.has_copy and self.response.status != OK

    def was_reached_by(self, traversal: int) -> bool:
        """Whether that traversal came to it, and the config let it in."""
        return self.discovery.traversal == traversal and self.last_check.outcome is not Outcome.EXCLUDED
