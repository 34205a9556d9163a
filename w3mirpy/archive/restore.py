"""Makes a new mirror out of a snapshot: a record and originals first, and from those the files, by the usual fix."""

import os
import shutil
from contextlib import closing, suppress
from datetime import datetime
from email.utils import formatdate
from pathlib import Path
from typing import Any

from w3mirpy.archive.history import protect
from w3mirpy.archive.manifest import Item, Listing
from w3mirpy.archive.snapshots import FOLDER, LISTING, DamageError, Snapshots, write_durably
from w3mirpy.config.settings import Settings
from w3mirpy.errors import MirrorError
from w3mirpy.events import Observer
from w3mirpy.fixup.run import start_file
from w3mirpy.fixup.view import View
from w3mirpy.links import media
from w3mirpy.reading import Reader
from w3mirpy.scope import urls
from w3mirpy.store import owner
from w3mirpy.store.names import Claims
from w3mirpy.store.record import FETCHED, REDIRECTED, Version
from w3mirpy.store.store import Store, writing
from w3mirpy.store.whereabouts import Whereabouts


def restore(snapshots: Snapshots, number: int, target: Path, observer: Observer) -> Path | None:
    """Returns the file to open. If it fails, `target` is left as it was."""
    existed = os.path.lexists(target)
    if existed and (not target.is_dir() or any(target.iterdir())):
        raise MirrorError(f"{target} is not {'empty' if target.is_dir() else 'a folder'}; restore to a new folder")
    snapshots.check_seal(number)
    listing, config = snapshots.listing(number), snapshots.config(number)
    try:
        with writing(target, observer.warning) as store:
            _copy_evidence(snapshots, number, listing, store)
            return start_file(store, _build(store, listing, config, observer))
    except BaseException:
        for path in list(target.iterdir()) if existed else [target]:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


def _copy_evidence(snapshots: Snapshots, number: int, listing: Listing, store: Store) -> None:
    """The new mirror's history is this one snapshot, so that `verify` can check it there."""
    folder = store.state / FOLDER / str(number)
    shutil.copytree(snapshots.folder(number), folder, copy_function=shutil.copyfile)
    folder.chmod(folder.parent.stat().st_mode)
    write_durably(folder / LISTING, map(str.encode, listing.lines()))
    protect(store)
    for hash, what in Snapshots(store).objects(number):
        if not store.objects.path(hash):
            try:
                with open(temporary := store.objects.temporary(), "wb") as file:
                    file.writelines(snapshots.store.objects.chunks(hash))
            except LookupError:
                raise DamageError(f"snapshot {number} is damaged: the copy of {what} is missing or altered") from None
            store.objects.put_file(hash, temporary, move=True)


def _build(store: Store, listing: Listing, config: dict[str, Any], observer: Observer) -> Settings:
    store.db.set("config", config["mirror"] | {"file": ""})
    store.db.set("areas", config["areas"])
    settings = owner.recorded(store)
    assert settings
    claims = Claims(store, settings, Whereabouts(store, settings.scope).with_former)
    for item in listing:
        _enter(store, claims, item)
    with closing(Reader(settings)) as reader:
        _read_links(store, settings, reader)
        View(store, settings, reader, observer).fix()
    return settings


def _enter(store: Store, claims: Claims, item: Item) -> None:
    record, fetched = store.record, int(datetime.fromisoformat(item.time).timestamp())
    doc_id, (address, mark, fragment) = record.id_of(item.key, item.url), item.redirect.partition("#")
    version = Version(
        item.status, item.sha256, item.size, item.type, item.charset, filename=item.filename, fetched=fetched
    )
    if address:
        version = version._replace(target=record.id_of(urls.identity(address), address), fragment=mark + fragment)
        record.update(doc_id, **version._asdict(), url=item.url, outcome=REDIRECTED)
        return
    version = version._replace(modified=formatdate(fetched, usegmt=True))
    # As a guest it keeps its name, and is linked to whatever the rules say.
    record.update(doc_id, **version._asdict(), url=item.url, outcome=FETCHED, adopted=item.adopted, guest=1)
    claims.give(record.get(doc_id), item.name)


def _read_links(store: Store, settings: Settings, reader: Reader) -> None:
    """Pages go first, because what a script's links mean depends on the page that loads it."""
    record, scope = store.record, Whereabouts(store, settings.scope).with_former
    for wanted in ("type IN (?, ?)", "type NOT IN (?, ?)"):
        for doc in record.where(f"hash != '' AND {wanted}", *media.PAGES):
            reader.refresh(store, record.get(doc.id), scope)
            for target_id, role in record.links(doc.id):
                if role & ~(target := record.get(target_id)).roles:
                    record.update(target_id, roles=target.roles | role, via=target.via or doc.id)
            store.commit_if_due()
