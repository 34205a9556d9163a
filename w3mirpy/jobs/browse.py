"""Finds a mirror's files for a browser. Only files in the record are found, so never a config or the state."""

from pathlib import Path
from typing import NamedTuple

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.jobs.place import MirrorPlace
from w3mirpy.links import media
from w3mirpy.outputs.reader import open_mirror
from w3mirpy.store.redirects import start_file


class ShownFile(NamedTuple):
    path: Path
    content_type: str


def start_name(place: MirrorPlace) -> str:
    """Returns the local name of the file to open first. Raises MirrorError if there is none."""
    with open_mirror(place.root(), brief=True) as reader:
        if start := start_file(reader.store, reader.settings):
            return start.relative_to(reader.root).as_posix()
    raise MirrorError("the start page has not been copied yet")


def shown_file(place: MirrorPlace, name: str) -> ShownFile | None:
    """Returns the file with this local name, with the type that it has from disk. A folder gives its index."""
    with open_mirror(place.root(), brief=True) as reader:
        file = reader.file(name + reader.settings.index_name if name.endswith("/") else name)
        if not file:
            return None
        path = Path(reader.location(file)).resolve()
        if not (path.is_relative_to(platform.deep(reader.root).resolve()) and path.is_file()):
            return None
        return ShownFile(path, media.by_extension(file.path) or media.BINARY)
