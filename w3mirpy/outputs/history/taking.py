"""Takes a snapshot after a run, and prunes old ones.

The order of writes is what makes a kill harmless. Objects are pinned before a snapshot names them. A snapshot's folder
appears whole, by one rename. A pruned snapshot leaves the ledger only once the next can stand without it, and its
folder and objects go only after that.
"""

import shutil
import time
from dataclasses import replace
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.dates import iso_date
from w3mirpy.base.errors import DamageError
from w3mirpy.base.events import Observer
from w3mirpy.base.files import write_whole
from w3mirpy.base.text import counted
from w3mirpy.config.settings import Settings
from w3mirpy.outputs.history.config import SnapshotConfig
from w3mirpy.outputs.history.manifest import (
    Completeness,
    Coverage,
    ManifestHead,
    SnapshotEntry,
    SnapshotListing,
)
from w3mirpy.outputs.history.snapshots import LISTING, MANIFEST, Snapshots
from w3mirpy.outputs.seals import signing
from w3mirpy.store import owner
from w3mirpy.store.model import Resource
from w3mirpy.store.objects import digest
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store

_FEW = 12
"""So many lines fit in the disk block that a manifest takes anyway."""
_LONGEST_CHAIN = 100
"""The most snapshots that one damaged manifest can spoil."""


def take_snapshot(settings: Settings, store: Store, observer: Observer, *, partial: bool) -> str:
    """Takes a snapshot if the site has changed, seals the latest, and prunes old ones.

    Returns what went wrong, if anything. The snapshot is kept even then.
    """
    register_snapshots(store)
    snapshots = Snapshots(store)
    problems = []
    before, is_sound = SnapshotListing(), True
    if snapshots.numbers:
        try:
            before = snapshots.listing(snapshots.numbers[-1])
        except DamageError as error:
            is_sound = False
            problems.append(f"{error}; the new snapshot does not build on it")
    now, is_whole = _listing(store, before, all_seen=not (partial or owner.is_add_only(store, settings)))
    if not is_sound or next(before.differences(now), None):
        if lost := _lost_bodies(store, now):
            is_whole = False
            problems.append(f"the new snapshot lacks {counted(lost, 'original')}; the next run asks the site again")
        head = _save(snapshots, settings, before if is_sound else None, now, partial=partial or not is_whole)
        store.state.snapshot_of_last_run = head.snapshot
        mark = " (partial)" if head.is_partial else ""
        observer.notice(f"snapshot {head.snapshot}{mark}: {head.tally}")
        snapshots = Snapshots(store)
    elif snapshots.numbers and not store.objects.is_sound(snapshots.head(snapshots.numbers[-1]).config_sha256):
        # If the config is still the same, this repairs the snapshot's copy of it.
        _keep_config(store, settings)
    if snapshots.numbers:
        problems.append(_seal(snapshots.folder(snapshots.numbers[-1]), settings))
        snapshots.note_files(snapshots.numbers[-1])
        store.commit()
        try:
            _prune(snapshots, settings.history or len(snapshots.numbers))
        except DamageError as error:
            problems.append(f"{error}; nothing was pruned")
    return "; ".join(filter(None, problems))


def register_snapshots(store: Store) -> None:
    """Enters the snapshots that the record does not know, as after a kill or its loss, and pins their objects."""
    snapshots = Snapshots(store)
    for number in sorted(set(snapshots.on_disk) - set(snapshots.ledger.numbers())):
        if number in snapshots.numbers:
            snapshots.note_files(number)
            snapshots.ledger.pin(snapshots.hashes_in(number))


def _entry(store: Store, resource: Resource) -> SnapshotEntry:
    response = resource.response
    entry = SnapshotEntry(resource.url, iso_date(response.fetched or resource.last_check.time), response.status)
    if response.target:
        return entry._replace(redirect=store.resources.get(response.target).url + response.fragment)
    return entry._replace(
        sha256=response.hash,
        size=response.size,
        type=response.type,
        charset=response.charset,
        filename=response.filename,
        name=resource.copy.name,
        adopted=resource.copy.adopted,
    )


def _listing(store: Store, before: SnapshotListing, *, all_seen: bool) -> tuple[SnapshotListing, bool]:
    """Returns what the site has now, and whether we have all of it. Each body in it is put in the object store."""
    listing, is_whole = SnapshotListing(), True
    traversal = store.state.traversal_number
    for resource in store.queries.on_the_site():
        entry = _entry(store, resource)
        known = before.get(entry.key)
        if resource.response.target:
            # The record also keeps redirects that nothing leads to any more, and those that stand for a move.
            may_be_unseen = known and known.redirect and not all_seen
            if not (resource.was_reached_by(traversal) or may_be_unseen):
                continue
        elif not (resource.has_copy and store.keep_original(resource, thorough=False)):
            is_whole = False
            if known:
                listing.put(known)
            continue
        listing.put(known if known and known._replace(time=entry.time) == entry else entry)
    return listing, is_whole


def _lost_bodies(store: Store, listing: SnapshotListing) -> int:
    """Reads every object that the listing names, and repairs it from the mirror's file if it has decayed.

    An entry whose body cannot be had is dropped, since a snapshot that names it could not be restored. Returns how many
    those are.
    """
    lost = []
    for entry in listing:
        if entry.sha256 and not store.objects.keep_if_sound(entry.sha256):
            resource = store.resources.find(entry.key)
            if not (resource and resource.response.hash == entry.sha256 and store.keep_original(resource)):
                lost.append(entry.url)
    for url in lost:
        listing.apply(SnapshotEntry(url, gone=True))
    return len(lost)


def _keep_config(store: Store, settings: Settings) -> str:
    """Puts the config in the object store, and returns its hash."""
    recorded = store.state.config
    assert recorded
    add_only_entries = settings.entries if owner.is_add_only(store, settings) else None
    data = SnapshotConfig(recorded, store.state.areas, add_only_entries).to_bytes()
    hash = digest(data)
    store.objects.put(hash, data)
    return hash


def _lists_all(snapshots: Snapshots, documents: int, changes: int) -> bool:
    """Whether to spare readers the way through earlier manifests, because that has become the longer one."""
    if not snapshots.numbers or documents <= _FEW:
        return True
    since = [
        snapshots.head(number) for number in range(snapshots.base(snapshots.numbers[-1]) + 1, snapshots.numbers.stop)
    ]
    return len(since) + 1 >= _LONGEST_CHAIN or changes + sum(each.added + each.changed for each in since) >= documents


def _save(
    snapshots: Snapshots, settings: Settings, before: SnapshotListing | None, now: SnapshotListing, *, partial: bool
) -> ManifestHead:
    store, number = snapshots.store, snapshots.numbers.stop
    lines = SnapshotListing()
    added = changed = gone = 0
    for old, new in (before or SnapshotListing()).differences(now):
        if old and new:
            changed += 1
            lines.put(new)
        elif new:
            added += 1
            lines.put(new)
        elif old:
            gone += 1
            lines.put(SnapshotEntry(old.url, gone=True))
    lists_all = before is None or _lists_all(snapshots, len(now), added + changed)
    if lists_all:
        for entry in now:
            lines.put(entry)
    head = ManifestHead(
        snapshot=number,
        time=iso_date(time.time()),
        site=" ".join(dict.fromkeys(area.prefix for area in ScopeHistory(store, settings.scope).fetch_scope.areas)),
        run=Completeness.PARTIAL if partial else Completeness.COMPLETE,
        documents=len(now),
        added=added,
        changed=changed,
        gone=gone,
        lists=Coverage.ALL if lists_all else Coverage.CHANGES,
        listing_sha256=now.sha256(),
        config_sha256=_keep_config(store, settings),
        previous_sha256=snapshots.ledger.hashes(number - 1).get(MANIFEST, "none"),
    )
    snapshots.ledger.pin([head.config_sha256])
    snapshots.ledger.pin(entry.sha256 for entry in lines if entry.sha256)
    store.commit()
    temporary = Path(store.objects.temporary())
    temporary.mkdir()
    write_whole(temporary / MANIFEST, [head.text.encode()], map(str.encode, lines.lines()))
    # The authority may be slow, so it is asked once the snapshot is safe. A key that fails is tried again then.
    _seal(temporary, replace(settings, timestamp_url=""))
    snapshots.folder(number).parent.mkdir(exist_ok=True)
    platform.rename(temporary, snapshots.folder(number))
    snapshots.note_files(number)
    store.commit()
    return head


def _seal(folder: Path, settings: Settings) -> str:
    """Adds what the config asks for and the snapshot lacks, so a later run makes up for an authority that was down."""
    if (folder / (MANIFEST + signing.SIGNATURE)).exists():
        settings = replace(settings, sign_key=None)
    if (folder / (MANIFEST + signing.TIMESTAMP)).exists():
        settings = replace(settings, timestamp_url="")
    seal = signing.seal(folder / MANIFEST, settings)
    for suffix, content in seal.files.items():
        write_whole(folder / (MANIFEST + suffix), [content])
    return seal.problem


def _prune(snapshots: Snapshots, keep: int) -> None:
    kept, ledger = snapshots.numbers[-keep:], snapshots.ledger
    if len(kept) < len(snapshots.numbers):
        listing = snapshots.listing(kept[0])
        if snapshots.base(kept[0]) != kept[0]:
            write_whole(snapshots.folder(kept[0]) / LISTING, map(str.encode, listing.lines()))
        ledger.unpin_all()
        for number in kept:
            ledger.pin(snapshots.hashes_in(number))
        for number in snapshots.numbers[:-keep]:
            ledger.forget(number)
        snapshots.store.commit()
    for number in snapshots.on_disk:
        if number < kept[0]:
            shutil.rmtree(snapshots.folder(number))
    if snapshots.on_disk and snapshots.on_disk[0] < kept[0]:
        snapshots.store.collect_garbage()
