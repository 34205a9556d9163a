"""The files that the service makes of a mirror. They wait on the shelf, in `.exports/NAME/`, to be downloaded."""

import os
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base import platform
from w3mirpy.base.dates import iso_date
from w3mirpy.base.events import Observer
from w3mirpy.jobs.disc import write_discs
from w3mirpy.jobs.export import write_export
from w3mirpy.jobs.place import MirrorPlace

_FOLDER = ".exports"
LINK_SECONDS = 60


class Form(NamedTuple):
    label: str
    write: Callable[[Path, MirrorPlace, int | None, Observer], Sequence[Path]]
    """Is given the file to make and the size of a medium, and returns the files that it made."""
    takes_medium: bool = False


def _write_disc(out: Path, place: MirrorPlace, capacity: int | None, observer: Observer) -> list[Path]:
    discs = write_discs(out, [place], observer, capacity=capacity)
    for disc in discs:
        if disc.problem:
            observer.warning(f"{disc.path.name}: {disc.problem}")
    return [disc.path for disc in discs]


def _write_export(out: Path, place: MirrorPlace, capacity: int | None, observer: Observer) -> list[Path]:
    if problem := write_export(out, [place], observer).problem:
        observer.warning(f"{out.name}: {problem}")
    return [out]


FORMS = {
    ".iso": Form("A disc image (.iso)", _write_disc, takes_medium=True),
    ".zip": Form("A zip file (.zip)", _write_disc, takes_medium=True),
    ".zim": Form("A book for Kiwix (.zim)", _write_export),
    ".wacz": Form("A web archive (.wacz)", _write_export),
    ".jsonl": Form("The text, for analysers (.jsonl)", _write_export),
}
"""By ending. The API and the page offer whatever is listed here."""


@dataclass
class ExportFile:
    """A file that is ready to be downloaded."""

    name: str
    size: int
    made: str


def _folder_for(mirror_folder: Path) -> Path:
    return mirror_folder.parent / _FOLDER / mirror_folder.name


def paths_of(mirror_folder: Path) -> list[Path]:
    """Returns the files that have been made of the mirror."""
    paths = sorted(_folder_for(mirror_folder).glob("*"))
    return [path for path in paths if path.suffix in FORMS and path.is_file() and not platform.is_link(path)]


def described(path: Path) -> ExportFile:
    stat = path.stat()
    return ExportFile(path.name, stat.st_size, iso_date(stat.st_mtime))


def make(mirror_folder: Path, ending: str, capacity: int | None, observer: Observer) -> Sequence[Path]:
    """Makes the files, each under a name of its own, so that none that was made earlier is replaced."""
    folder = _folder_for(mirror_folder)
    os.makedirs(folder, exist_ok=True)
    (folder.parent / ".gitignore").write_bytes(b"*\n")
    out = folder / f"{mirror_folder.name}-{datetime.now():%Y%m%d-%H%M%S}{ending}"
    return FORMS[ending].write(out, MirrorPlace(mirror_folder), capacity, observer)


class DownloadLinks:
    """A browser sends no token with a download, so a file can be given an unguessable address for a short while."""

    def __init__(self) -> None:
        self._links: dict[str, tuple[Path, float]] = {}

    def issue(self, path: Path) -> str:
        """Returns the key for `path_of`."""
        key, now = secrets.token_urlsafe(24), time.monotonic()
        valid = {each: link for each, link in self._links.items() if link[1] > now}
        self._links = valid | {key: (path, now + LINK_SECONDS)}
        return key

    def path_of(self, key: str) -> Path | None:
        path, until = self._links.get(key, (None, 0))
        return path if time.monotonic() < until else None
