"""`w3mfix`: makes the files follow the record and the config, with no network."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.base.stop import Stop
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.fixup.fixer import fix_files
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.store import owner
from w3mirpy.store.adopt import adopt_if_old
from w3mirpy.store.database import RECORD, is_mirror
from w3mirpy.store.redirects import start_file
from w3mirpy.store.store import Store, writing


class Fixed(NamedTuple):
    written: int
    lost: int
    """How many files could not be made, as their originals are gone."""
    start_file: Path | None


def fix(place: MirrorPlace, observer: Observer, stop: Stop, on_settings: Callable[[Settings], None]) -> Fixed:
    """Works under the config as it is now, which `on_settings` is shown first."""
    root = place.root()
    if not is_mirror(root):
        # A mistake in the config is the likelier cause, and the more useful message.
        load(place.directory, place.config_file, place.directives, fetching=False)
    _require_mirror(root)
    with writing(root, observer.warning) as store:
        settings = place.settings(store)
        on_settings(settings)
        return _fix(store, settings, observer, stop)


def fix_under(settings: Settings, observer: Observer, stop: Stop) -> Fixed:
    _require_mirror(settings.root)
    with writing(settings.root, observer.warning) as store:
        return _fix(store, owner.with_recorded_presets(store, settings), observer, stop)


def _require_mirror(root: Path) -> None:
    if not is_mirror(root):
        raise MirrorError(f"there is no mirror in {root}: it has no {RECORD}. Run w3mir first")


def _fix(store: Store, settings: Settings, observer: Observer, stop: Stop) -> Fixed:
    store.use_umask(settings.umask)
    adopt_if_old(store, settings, observer)
    starts = [store.resources.at(start.url) for start in settings.starts]
    if not owner.is_add_only(store, settings):
        owner.remember(store, settings)
    elif any(start and start.copy.pinned for start in starts):
        # This config has only added to the mirror, and must not unlink the rest of it.
        settings = owner.recorded(store) or settings
    counts = fix_files(store, settings, observer, stop)
    return Fixed(counts.written, counts.lost, start_file(store, settings))
