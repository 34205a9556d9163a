"""Takes a snapshot after a run, and prunes old ones.

The order of writes is what makes a kill harmless. Objects are pinned before a snapshot names them. A snapshot's folder
appears whole, by one rename. A pruned snapshot leaves the ledger only once the next can stand without it, and its
folder and objects go only after that.
"""

import json
import os
import shutil
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from w3mirpy.archive import signing
from w3mirpy.archive.manifest import Head, Item, Listing, time_text
from w3mirpy.archive.snapshots import LISTING, MANIFEST, DamageError, Snapshots, write_durably
from w3mirpy.config.settings import Settings
from w3mirpy.events import Observer
from w3mirpy.store import owner
from w3mirpy.store.objects import digest
from w3mirpy.store.record import EXCLUDED, SITEMAP_KEY, Doc
from w3mirpy.store.store import Store
from w3mirpy.store.whereabouts import Whereabouts

_FEW = 12
"""So many lines fit in the disk block that a manifest takes anyway."""
_LONGEST_CHAIN = 100
"""The most snapshots that one damaged manifest can spoil."""


def take_snapshot(settings: Settings, store: Store, observer: Observer, *, partial: bool) -> str:
    """Returns what went wrong, if anything. The snapshot is kept even then."""
    protect(store)
    snapshots, problems = Snapshots(store), []
    try:
        before, is_sound = snapshots.listing(snapshots.numbers[-1]) if snapshots.numbers else Listing(), True
    except DamageError as error:
        before, is_sound = Listing(), False
        problems.append(f"{error}; the new snapshot does not build on it")
    now, is_whole = _listing(store, before, all_seen=not (partial or owner.is_guest(store, settings)))
    if not is_sound or next(before.differences(now), None):
        head = _save(snapshots, settings, before if is_sound else None, now, partial=partial or not is_whole)
        observer.notice(f"snapshot {head.snapshot}{' (partial)' * (head.run != 'complete')}: {head.tally}")
        snapshots = Snapshots(store)
    if snapshots.numbers:
        problems.append(_seal(snapshots.folder(snapshots.numbers[-1]), settings))
        snapshots.note_files(snapshots.numbers[-1])
        store.commit()
        try:
            _prune(snapshots, settings.history or len(snapshots.numbers))
        except DamageError as error:
            problems.append(f"{error}; nothing was pruned")
    return "; ".join(filter(None, problems))


def protect(store: Store) -> None:
    """Enters the snapshots that the record does not know, as after a kill or its loss, and pins their objects."""
    snapshots = Snapshots(store)
    for number in sorted(set(snapshots.on_disk) - set(snapshots.ledger.numbers())):
        if number in snapshots.numbers:
            snapshots.note_files(number)
            snapshots.ledger.pin(snapshots.hashes_in(number))


def _item(store: Store, doc: Doc) -> Item:
    item = Item(doc.url, time_text(doc.fetched or doc.checked_at), doc.status)
    if doc.target:
        return item._replace(redirect=store.record.get(doc.target).url + doc.fragment)
    described = {name: getattr(doc, name) for name in ("size", "type", "charset", "filename", "name")}
    return item._replace(sha256=doc.hash, adopted=bool(doc.adopted), **described)


def _listing(store: Store, before: Listing, *, all_seen: bool) -> tuple[Listing, bool]:
    """What the site has now, and whether we have all of it. Every body that it names is in the object store."""
    listing, is_whole, walk = Listing(), True, store.db.get("walk", 0)
    for doc in store.record.where("target OR (name != '' AND NOT gone)"):
        item = _item(store, doc)
        known = before.get(item.key)
        if doc.target:
            # The record also keeps redirects that nothing leads to any more, and those that stand for a move.
            is_reached = doc.walk == walk and doc.outcome != EXCLUDED
            if doc.key.startswith(SITEMAP_KEY) or not (is_reached or (known and known.redirect and not all_seen)):
                continue
        elif not (doc.hash and store.keep_original(doc)):
            is_whole = False
            if known:
                listing.put(known)
            continue
        listing.put(known if known and known._replace(time=item.time) == item else item)
    return listing, is_whole


def _config(store: Store, settings: Settings) -> str:
    config = {"mirror": store.db.get("config"), "areas": store.db.get("areas", [])}
    if owner.is_guest(store, settings):
        config["guest"] = settings.entries
    data = json.dumps(config, indent=1).encode()
    store.objects.put(hash := digest(data), data)
    return hash


def _lists_all(snapshots: Snapshots, documents: int, changes: int) -> bool:
    """Whether to spare readers the way through earlier manifests, because that has become the longer one."""
    if not snapshots.numbers or documents <= _FEW:
        return True
    since = [
        snapshots.head(number) for number in range(snapshots.base(snapshots.numbers[-1]) + 1, snapshots.numbers.stop)
    ]
    return len(since) + 1 >= _LONGEST_CHAIN or changes + sum(each.added + each.changed for each in since) >= documents


def _save(snapshots: Snapshots, settings: Settings, before: Listing | None, now: Listing, *, partial: bool) -> Head:
    store, number = snapshots.store, snapshots.numbers.stop
    lines, counts = Listing(), Counter[str]()
    for old, new in (before or Listing()).differences(now):
        counts["changed" if old and new else "added" if new else "gone"] += 1
        if item := new or old:
            lines.put(new or Item(item.url, gone=True))
    if lists_all := before is None or _lists_all(snapshots, len(now), counts["added"] + counts["changed"]):
        for item in now:
            lines.put(item)
    head = Head(
        snapshot=number,
        time=time_text(time.time()),
        site=" ".join(dict.fromkeys(area.prefix for area in Whereabouts(store, settings.scope).scope.areas)),
        run="partial" if partial else "complete",
        documents=len(now),
        added=counts["added"],
        changed=counts["changed"],
        gone=counts["gone"],
        lists="all" if lists_all else "changes",
        listing_sha256=now.sha256(),
        config_sha256=_config(store, settings),
        previous_sha256=snapshots.ledger.hashes(number - 1).get(MANIFEST, "none"),
    )
    snapshots.ledger.pin([head.config_sha256])
    snapshots.ledger.pin(item.sha256 for item in lines if item.sha256)
    store.commit()
    (draft := Path(store.objects.temporary())).mkdir()
    write_durably(draft / MANIFEST, [head.text.encode()], map(str.encode, lines.lines()))
    # The authority may be slow, so it is asked once the snapshot is safe. A key that fails is tried again then.
    _seal(draft, replace(settings, timestamp_url=""))
    snapshots.folder(number).parent.mkdir(exist_ok=True)
    os.rename(draft, snapshots.folder(number))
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
        write_durably(folder / (MANIFEST + suffix), [content])
    return seal.problem


def _prune(snapshots: Snapshots, keep: int) -> None:
    kept, ledger = snapshots.numbers[-keep:], snapshots.ledger
    if len(kept) < len(snapshots.numbers):
        listing = snapshots.listing(kept[0])
        if snapshots.base(kept[0]) != kept[0]:
            write_durably(snapshots.folder(kept[0]) / LISTING, map(str.encode, listing.lines()))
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
