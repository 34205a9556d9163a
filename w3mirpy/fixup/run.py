"""A whole run of w3mfix."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.errors import MirrorError
from w3mirpy.events import Observer
from w3mirpy.fixup.view import View
from w3mirpy.reading import Reader
from w3mirpy.scope import urls
from w3mirpy.store import owner
from w3mirpy.store.database import RECORD, is_mirror, is_old_mirror
from w3mirpy.store.store import OLD_STATE, Store, writing


@contextlib.contextmanager
def umask(settings: Settings) -> Iterator[None]:
    before = None if settings.umask is None else os.umask(settings.umask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)


def adopt_if_old(store: Store, settings: Settings, observer: Observer) -> None:
    # With a directory on its URL line, the old program kept its state beside the config, not in the mirror.
    beside = settings.config_file and not settings.one_off and is_old_mirror(settings.config_file.parent)
    if ((store.state / OLD_STATE).exists() or beside) and not store.db.get("adopted"):
        from w3mirpy.store.adopt import adopt

        adopt(store, settings, observer)
        store.db.set("adopted", True)
        store.commit()


def start_file(store: Store, settings: Settings) -> Path | None:
    for start in settings.starts:
        doc = store.record.find(urls.identity(start.url))
        for _ in range(100):
            if doc and doc.target:
                doc = store.record.get(doc.target)
        if doc and doc.hash and doc.name:
            return store.root / doc.name
    return None


def fix(root: Path, settings_for: Callable[[Store], Settings], observer: Observer) -> tuple[View, Path | None]:
    """Returns what was done, and the file to open."""
    if not is_mirror(root):
        raise MirrorError(f"there is no mirror in {root}: it has no {RECORD}. Run w3mir first")
    with writing(root, observer.warning) as store:
        settings = settings_for(store)
        with umask(settings), contextlib.closing(Reader(settings)) as reader:
            adopt_if_old(store, settings, observer)
            if not owner.is_guest(store, settings):
                owner.remember(store, settings)
            elif any(doc and doc.guest for doc in (store.record.find(urls.identity(s.url)) for s in settings.starts)):
                # This config has only added to the mirror, and must not unlink the rest of it.
                settings = owner.recorded(store) or settings
            view = View(store, settings, reader, observer)
            view.fix()
            return view, start_file(store, settings)
