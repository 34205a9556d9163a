"""Puts mirrors on discs."""

from collections.abc import Sequence
from pathlib import Path

from w3mirpy.base.events import Observer
from w3mirpy.jobs.opening import opened
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.outputs.disc.make import WrittenDisc, make_discs


def write_discs(
    out: Path, places: Sequence[MirrorPlace], observer: Observer, *, capacity: int | None = None, label: str = ""
) -> list[WrittenDisc]:
    """Writes the mirrors to `out`, or to numbered discs if they take more than `capacity` bytes.

    Raises MirrorError, and then leaves nothing behind.
    """
    with opened(places) as mirrors:
        return make_discs(out, mirrors, observer, capacity=capacity, label=label)
