"""The files that a one-off leaves behind. There is no record of them, so what may be replaced is decided here."""

import contextlib
import itertools
import os
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.base.permissions import make_folders
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import DEFAULT_NAMES
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.store.cleaning import fold, tag
from w3mirpy.store.database import is_mirror
from w3mirpy.store.naming import Naming
from w3mirpy.store.objects import digest, file_digest
from w3mirpy.store.store import Store

_SOURCE = "user.w3mir.source"
"""An extended attribute, where the disk has them, that tells a file from its namesake at another URL."""


def _source_of(path: Path) -> bytes:
    try:
        return platform.attribute(path, _SOURCE)
    except OSError:
        return b""


def _mark(key: str) -> bytes:
    """The value of that attribute for the file of this URL."""
    return digest(key.encode())[:16].encode()


class LooseFiles:
    def __init__(self, settings: Settings, observer: Observer) -> None:
        self._settings, self._root, self._observer = settings, platform.deep(settings.root), observer
        self._named_files = set(map(platform.deep, settings.named_files))
        self._naming = Naming(settings, settings.scope)
        self._in_mirror = any(map(is_mirror, (settings.root, *settings.root.parents)))
        self._starts = {urls.identity(start.url) for start in settings.starts}
        self._owners = dict.fromkeys(DEFAULT_NAMES, "a config, which no site may write")

    def _expected_names(self, url: str) -> list[str]:
        kinds = [media.expected_at(url)] if media.expected_at(url) else [media.HTML, media.BINARY, media.TEXT]
        return [self._naming.wanted(url, kind) for kind in kinds]

    def _claim(self, key: str, name: str) -> str:
        """Of URLs that want one name, the first listed gets it."""
        if self._owners.setdefault(fold(name), key) == key:
            return name
        folder, slash, last = name.rpartition("/")
        return folder + slash + self._naming.cleaner.segment(last, tag(key))

    def date_of(self, url: str) -> float | None:
        """The date of the file that `url` would replace, if that can spare a download."""
        if self._in_mirror or self._settings.list_urls or self._settings.requisites:
            return None
        key = urls.identity(url)
        for name in self._expected_names(url):
            if (self._root / name).is_file():
                path = self._root / self._claim(key, name)
                return path.stat().st_mtime if path.is_file() and _source_of(path) in (b"", _mark(key)) else None
        return None

    def take_from(self, store: Store) -> Path | None:
        """Moves the files of a temporary mirror here. Returns the first."""
        first, made = None, platform.deep(store.root)
        for resource in store.queries.copies():
            copy = resource.copy
            if resource.has_own_file and store.tree.get(copy.name):
                # Pages link to their requisites by the names in the record.
                name = copy.name if self._settings.requisites else self._claim(resource.key, copy.wanted)
                # A site must not choose which of the user's files is replaced, by a redirect or an offered name.
                expected = resource.key in self._starts and copy.wanted in self._expected_names(resource.url)
                path = self._move(made / copy.name, name, _mark(resource.key), expected=expected)
                first = first or Path(platform.readable(path))
        for file in store.tree.files():
            if (made / file.path).exists():
                self._move(made / file.path, file.path, _mark(file.path), expected=False)
        return first

    def _may_replace(self, path: Path, mark: bytes, expected: bool) -> bool:
        if self._in_mirror or platform.is_link(path) or not path.is_file() or path in self._named_files:
            return False
        return expected or _source_of(path) == mark

    def _move(self, source: Path, name: str, mark: bytes, *, expected: bool) -> Path:
        wanted = path = self._root / name
        if not wanted.parent.resolve().is_relative_to(self._root.resolve()):
            raise MirrorError(f"{name} was not saved: a symlink would take it out of {self._settings.root}")
        for number in itertools.count(1):
            keeps = self._settings.only_nonexistent
            if not os.path.lexists(path) or (not keeps and self._may_replace(path, mark, expected and path == wanted)):
                break
            if path.is_file() and (keeps or file_digest(str(path)) == file_digest(str(source))):
                return path
            path = wanted.with_name(self._naming.cleaner.segment(wanted.name, f"~{number}"))
        if path != wanted:
            self._observer.warning(f"{name} is left as it is; the new file is {path.name}")
        with contextlib.suppress(OSError):
            platform.set_attribute(source, _SOURCE, mark)
        make_folders(path.parent, self._settings.umask)
        platform.replace(source, path)
        return path
