"""A mirror's snapshots, and what changed between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from w3mirpy.base.events import Observer
from w3mirpy.base.matching import LineMatcher
from w3mirpy.jobs import diff
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.jobs.snapshots import SnapshotSummary, list_snapshots
from w3mirpy.service.context import Folder

router = APIRouter(prefix="/mirrors/{name}", tags=["history"])

_CONTEXT_LINES = 2
_NAMES = "A snapshot's number, a date (the last snapshot on or before it) or `latest`."
Old = Annotated[str | None, Query(alias="from", description=f"{_NAMES} By default, the one before `to`.")]
New = Annotated[str | None, Query(alias="to", description=f"{_NAMES} By default, the latest.")]


@dataclass
class Snapshot:
    """One state of the site that `History` has kept."""

    number: int
    time: str
    partial: bool


@dataclass
class DiffLine:
    """A line of a document's text, or one of its links. A `gap` stands for lines that are the same."""

    kind: Literal["same", "removed", "added", "gap"]
    text: str = ""


@dataclass
class TextChange:
    """The change in a document's text, and then in its links."""

    lines: list[DiffLine]


def _diff_lines(old: Sequence[str], new: Sequence[str], context: int) -> Iterator[DiffLine]:
    for number, group in enumerate(LineMatcher(old, new).get_grouped_opcodes(context)):
        if number:
            yield DiffLine("gap")
        for action, old_start, old_end, new_start, new_end in group:
            if action == "equal":
                yield from (DiffLine("same", line) for line in old[old_start:old_end])
            else:
                yield from (DiffLine("removed", line) for line in old[old_start:old_end])
                yield from (DiffLine("added", line) for line in new[new_start:new_end])


@router.get("/snapshots")
def get_snapshots(folder: Folder) -> list[Snapshot]:
    """The snapshots, oldest first. Damaged ones are left out; the task `verify` names them."""
    sound = (each for each in list_snapshots(MirrorPlace(folder)) if isinstance(each, SnapshotSummary))
    return [Snapshot(each.number, each.head.time, each.head.is_partial) for each in sound]


@router.get("/changes")
def get_changes(folder: Folder, old: Old = None, new: New = None) -> list[diff.Change]:
    """The documents that were added (A), modified (M) or deleted (D), as `w3mir diff` lists them."""
    return list(diff.changes(MirrorPlace(folder), old, new, Observer()))


@router.get("/changes/text")
def get_text_change(url: str, folder: Folder, old: Old = None, new: New = None) -> TextChange:
    """The change in one document, as `w3mir diff --url` shows it."""
    change = diff.change_at(MirrorPlace(folder), old, new, url, Observer())
    if isinstance(change, diff.Unchanged):
        return TextChange([])
    before, after = change.old.content, change.new.content
    lines = list(_diff_lines(before.text, after.text, _CONTEXT_LINES))
    if not before.has_links_of(after):
        old_links, new_links = ([f"A link to {link}" for link in side.links] for side in (before, after))
        lines += _diff_lines(old_links, new_links, 0)
    return TextChange(lines)
