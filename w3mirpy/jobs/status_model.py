"""What `w3mir status --json` and the API say of a mirror. The field names are their keys."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from w3mirpy.store.live import ActiveDownload


class State(StrEnum):
    """`paused` is any run that was stopped or killed. `held` is a run whose changes were held back."""

    NEW = auto()
    RUNNING = auto()
    PAUSED = auto()
    COMPLETE = auto()
    PARTIAL = auto()
    HELD = auto()
    FAILED = auto()


@dataclass
class Status:
    """How a mirror stands. The counts are those of the present run, or else of the last. Times are ISO 8601."""

    name: str
    url: str | None = None
    state: State = State.NEW
    fetched: int = 0
    unchanged: int = 0
    failed: int = 0
    done: int = 0
    """Visits, whatever came of them."""
    queued: int = 0
    bytes: int = 0
    """Received."""
    rate: int = 0
    """Bytes a second."""
    active: list[ActiveDownload] = field(default_factory=list)
    message: str = ""
    """The latest notice of the present run."""
    began: str | None = None
    finished: str | None = None
    """When a run last came to its end without being stopped."""
    last_complete: str | None = None
    problems: list[str] = field(default_factory=list)
    refused: bool = False
    """The changes that the last run held back were refused."""
    every: float | None = None
    """In seconds."""
    due: bool = False
    needs_attention: bool = False
    """It is failing, held back or overdue."""
    has_record: bool = False
    keeps_history: bool = False
    files: int | None = None
    size: int | None = None
    """How many files the mirror had when a run last ended, and their bytes."""
