"""Makes a new mirror out of a snapshot: a record and originals first, and from those the files, by the usual fix."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.dates import http_date
from w3mirpy.base.errors import DamageError, MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.base.files import scratch_folder, write_whole
from w3mirpy.base.stop import Stop
from w3mirpy.config.settings import Settings
from w3mirpy.fixup.fixer import fix_files
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.links import media
from w3mirpy.outputs.history.config import SnapshotConfig
from w3mirpy.outputs.history.manifest import ManifestHead, SnapshotEntry, SnapshotListing
from w3mirpy.outputs.history.snapshots import FOLDER, LISTING, Snapshots
from w3mirpy.outputs.history.taking import register_snapshots
from w3mirpy.outputs.targets import check_outside_mirrors
from w3mirpy.scope import urls
from w3mirpy.store import owner
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.database import RECORD
from w3mirpy.store.extractor import LinkExtractor
from w3mirpy.store.model import Outcome, Response
from w3mirpy.store.redirects import start_file
from w3mirpy.store.resources import Conclusion
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store, reading, writing

_NO_PASS = 0
_SCRATCH_PREFIX = ".w3mir-restore-"


@dataclass(frozen=True)
class Restored:
    """A snapshot that has become a mirror."""

    head: ManifestHead
    start_file: Path | None
    """The file to open."""


def restore(place: MirrorPlace, name: str, target: Path, observer: Observer) -> Restored:
    """Writes the snapshot that a number, a date or `latest` names to the new or empty folder `target`.

    Raises MirrorError if it cannot, and then leaves `target` as it was.
    """
    with reading(place.root()) as source:
        snapshots = Snapshots(source)
        number = snapshots.find(name)
        head = snapshots.head(number)
        with _appearing_whole(target) as root:
            snapshots.check_seal(number)
            listing, config = snapshots.listing(number), snapshots.config(number)
            with writing(root, observer.warning) as store:
                _copy_evidence(snapshots, number, listing, store)
                start = start_file(store, _build(store, listing, config, observer))
        return Restored(head, target / start.relative_to(root) if start else None)


@contextmanager
def _appearing_whole(target: Path) -> Iterator[Path]:
    """Gives a hidden folder whose content becomes that of `target` if the block ends well.

    Refuses a `target` that has anything in it.
    """
    exists = os.path.lexists(target)
    if exists and not target.is_dir():
        raise MirrorError(f"{target} is not a folder; restore to a new folder")
    if exists and any(not name.startswith(_SCRATCH_PREFIX) for name in os.listdir(target)):
        raise MirrorError(f"{target} is not empty; restore to a new folder")
    check_outside_mirrors(target)
    nearest = next(folder for folder in (target, *target.parents) if folder.exists())
    with scratch_folder(nearest, _SCRATCH_PREFIX, ".part") as scratch:
        root = scratch / "mirror"
        yield root
        if exists:
            # It may be a mount point or someone's working folder, so it stays. With the record it becomes a mirror.
            for name in sorted(os.listdir(root), key=lambda name: name == RECORD):
                platform.rename(root / name, target / name)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            platform.rename(root, target)


def _copy_evidence(snapshots: Snapshots, number: int, listing: SnapshotListing, store: Store) -> None:
    """The new mirror's history is this one snapshot, so that `verify` can check it there."""
    folder = store.state_folder / FOLDER / str(number)
    shutil.copytree(snapshots.folder(number), folder, copy_function=shutil.copyfile)
    folder.chmod(folder.parent.stat().st_mode)
    write_whole(folder / LISTING, map(str.encode, listing.lines()))
    register_snapshots(store)
    for hash, what in Snapshots(store).objects(number):
        if not store.objects.path(hash):
            temporary = store.objects.temporary()
            try:
                with open(temporary, "wb") as file:
                    file.writelines(snapshots.store.objects.chunks(hash))
            except LookupError:
                raise DamageError(f"snapshot {number} is damaged: the copy of {what} is missing or altered") from None
            store.objects.put_file(hash, temporary, move=True)


def _build(store: Store, listing: SnapshotListing, config: SnapshotConfig, observer: Observer) -> Settings:
    store.state.config = config.mirror._replace(file="")
    store.state.areas = config.areas
    settings = owner.recorded(store)
    assert settings
    names = NameAllocator(store, settings, ScopeHistory(store, settings.scope).link_scope)
    for entry in listing:
        _enter(store, names, entry)
    with closing(LinkExtractor(settings)) as extractor:
        _read_links(store, settings, extractor)
    fix_files(store, settings, observer, Stop())
    return settings


def _enter(store: Store, names: NameAllocator, entry: SnapshotEntry) -> None:
    resources = store.resources
    resource_id = resources.id_of(entry.key, entry.url)
    resources.set_url(resource_id, entry.url)
    fetched = int(datetime.fromisoformat(entry.time).timestamp())
    response = Response(
        entry.status, entry.sha256, entry.size, entry.type, entry.charset, filename=entry.filename, fetched=fetched
    )
    address, mark, fragment = entry.redirect.partition("#")
    if address:
        response.target = resources.id_of(urls.identity(address), address)
        response.fragment = mark + fragment
        resources.set_response(resource_id, response)
        resources.record_visit(resource_id, _NO_PASS, Conclusion(Outcome.REDIRECTED))
    else:
        response.modified = http_date(fetched)
        resources.replace_copy(resource_id, response, pinned=True, adopted=entry.adopted)
        resources.record_visit(resource_id, _NO_PASS, Conclusion(Outcome.FETCHED))
        names.give(resources.get(resource_id), entry.name)


def _read_links(store: Store, settings: Settings, extractor: LinkExtractor) -> None:
    """Pages go first, because what a script's links mean depends on the page that loads it."""
    resources, scope = store.resources, ScopeHistory(store, settings.scope).link_scope
    pages = store.queries.copies_of_type(*media.PAGES)
    others = (each for each in store.queries.copies() if each.response.type not in media.PAGES)
    for source in itertools.chain(pages, others):
        # It is read again, as a link to it may have been entered since its batch was read.
        extractor.refresh(store, resources.get(source.id), scope)
        for target_id, role in store.links.targets(source.id):
            known = resources.get(target_id).discovery
            if role & ~known.roles:
                resources.rediscover(target_id, known.roles | role, known.depth, known.via or source.id)
        store.commit_if_due()
