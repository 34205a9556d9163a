"""What the record knows about the mirror as a whole. `store.state` reads and writes these."""

from dataclasses import dataclass, field
from typing import NamedTuple

from w3mirpy.base.events import Tally
from w3mirpy.config.settings import Entry

HELD_BACK = "changes were held back"
"""Starts the problem of a run that held its changes back. The record says so in no other way."""

Signature = list[object]
"""Sums up the settings that something was made under, so that a change of them is noticed."""


class RecordedConfig(NamedTuple):
    """The config that the mirror belongs to, without its secrets."""

    file: str
    """Relative to the mirror. Empty if there was only a command line."""
    given_urls: tuple[str, ...]
    entries: tuple[Entry, ...]


@dataclass
class AreaHistory:
    """Where one area of the scope is, and where it was before a redirect or an edit moved it."""

    declared: str
    directory: str
    prefix: str
    former_prefixes: list[str] = field(default_factory=list)


class RobotsFile(NamedTuple):
    """An origin's robots.txt, as it was last seen."""

    status: int = 0
    data: bytes = b""
    etag: str = ""
    modified: str = ""
    changed: bool = False
    """It differs from the one before."""


class ScriptFindings(NamedTuple):
    """What `Fixup: offline` found out about the mirror's scripts."""

    stamp: str
    """Changes when any script does."""
    set_aside: list[str]
    """The names of the scripts that pages must not run."""
    notes: list[str]
    reads_pages: bool
    """Whether a script loads pages and takes them apart."""


class FullPass(NamedTuple):
    """The last pass that asked for everything. The site's lists of changes have had no gap since."""

    number: int
    began: int


class LastRun(NamedTuple):
    """How the last run ended, for `w3mir report`."""

    tally: Tally
    began: int
    seconds: float
    exit_code: int
    problems: list[str]

    @property
    def ended(self) -> float:
        return self.began + self.seconds

    @property
    def has_held_back(self) -> bool:
        return any(problem.startswith(HELD_BACK) for problem in self.problems)
