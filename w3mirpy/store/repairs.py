"""What `verify` found damaged, left in a file for the next run.

A run trusts a file whose size and date are right, which decay does not change.
"""

import contextlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from w3mirpy.base import platform
from w3mirpy.base.files import write_whole
from w3mirpy.scope import made_up
from w3mirpy.store.format1 import signatures, tables
from w3mirpy.store.frontier import Rank
from w3mirpy.store.model import CURRENT_OUTCOMES, Resource, Response

if TYPE_CHECKING:
    from w3mirpy.store.store import Store

_FILE = "suspects"
# A line is a local name, or starts with one of these, as no local name does.
_OBJECT, _SCAN, _PIN = "/object/", "/scan/", "/pin/"


@dataclass
class Suspects:
    """What a run can repair."""

    files: list[str] = field(default_factory=list)
    objects: set[str] = field(default_factory=set)
    scans: list[int] = field(default_factory=list)
    unpinned: set[str] = field(default_factory=set)
    """The objects of snapshots that garbage collection would not spare."""

    def lines(self) -> list[str]:
        marked = ((_OBJECT, self.objects), (_SCAN, self.scans), (_PIN, self.unpinned))
        return [*self.files, *(f"{mark}{each}" for mark, members in marked for each in members)]


def leave_for_next_run(store: "Store", suspects: Suspects) -> None:
    """Works on a read-only store, and does nothing on read-only media."""
    if lines := suspects.lines():
        with contextlib.suppress(OSError):
            write_whole(store.state_folder / _FILE, ["\n".join(lines).encode()])


def begin_repairs(store: "Store") -> None:
    """Stops trusting each suspect, so that the run fetches or makes it again."""
    path = store.state_folder / _FILE
    if not path.exists():
        return
    lines = set(path.read_text(encoding="utf-8", errors="replace").split("\n"))
    lost = set()
    for line in lines:
        name = line.rpartition("/")[2]
        if line.startswith(_OBJECT):
            if not store.objects.keep_if_sound(name):
                lost.add(name)
        elif line.startswith(_PIN):
            store.ledger.pin([name])
        else:
            store.tree.distrust(line)
    for resource in store.queries.copies():
        if f"{_SCAN}{resource.id}" in lines:
            store.links.replace(resource.id, store.links.targets(resource.id))
            store.resources.set_scanner_id(resource.id, "")
            if signatures.had_headers(resource.response.scanner_id):
                # They were lost with the scan, and only a whole reply brings them back.
                store.resources.set_validators(resource.id, Response())
                store.resources.mark_outdated(resource.id)
                _visit_again(store, resource)
        if resource.response.hash in lost:
            _visit_again(store, resource)
    for change in store.held:
        if change.response.hash in lost or f"{_SCAN}{tables.held_source(change.resource_id)}" in lines:
            store.held.drop(change.resource_id)
            store.links.replace(change.resource_id, [], held=True)
            _visit_again(store, store.resources.get(change.resource_id))
    store.commit()
    platform.unlink(path)


def _visit_again(store: "Store", resource: Resource) -> None:
    """An unfinished pass would not come back to what it has visited."""
    state, check = store.state, resource.last_check
    was_visited = check.pass_number == state.pass_number and check.outcome in CURRENT_OUTCOMES
    if state.unfinished_scope and was_visited:
        store.resources.ask_again(resource.id)
        store.frontier.add(resource.id, Rank.RENDERINGS if made_up.is_rendering(resource.url) else Rank.REST)
