"""What `w3mir verify` has to say about a mirror or a disc."""

from enum import StrEnum
from typing import NamedTuple


class RemarkKind(StrEnum):
    """The word with which a remark is printed."""

    DAMAGED = "damaged"
    MISSING = "missing"
    DANGLING = "dangling"
    NETWORK = "network"
    UNLISTED = "unlisted"
    UNFINISHED = "unfinished"
    NOTE = "note"


FAULTS = (RemarkKind.DAMAGED, RemarkKind.MISSING, RemarkKind.DANGLING)
"""The kinds that make a verification fail."""


class Remark(NamedTuple):
    """One fault, or one fact worth knowing."""

    kind: RemarkKind
    text: str
