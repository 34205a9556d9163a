"""The shelf as the service sees it: mirrors by name, where no name leads off the shelf."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from starlette.exceptions import HTTPException

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.text import printable
from w3mirpy.config import values
from w3mirpy.config.source import DEFAULT_NAMES
from w3mirpy.jobs.configs import check_config
from w3mirpy.jobs.init import first_config, init
from w3mirpy.jobs.shelf import is_mirror_folder, on_shelf

_NAME_RULE = 'a name has 1 to 64 bytes, none of <>:"/\\|?*; and no dot or space at either end'


def _check_name(name: str) -> None:
    try:
        is_plain = values.file_name(name) == name == printable(name).strip()
    except ValueError:
        is_plain = False
    if not is_plain:
        raise ConfigError(f"'{printable(name[:80])}' cannot name a mirror: {_NAME_RULE}")
    if name.lower() in DEFAULT_NAMES:
        raise ConfigError(f"'{name}' cannot name a mirror: it is the name of a config")


class Shelf:
    """A subfolder that is a symbolic link is not on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.editing = threading.Lock()
        """Held from reading a config until it is saved."""

    def folders(self) -> list[Path]:
        return [folder for folder in on_shelf(self.path) if not platform.is_link(folder)]

    def folder(self, name: str) -> Path:
        """Returns the folder of the mirror with this name. Raises HTTPException if there is none."""
        folder = self.path / name
        is_subfolder = folder.name == name and not name.startswith(".") and not platform.is_link(folder)
        if not (is_subfolder and is_mirror_folder(folder)):
            raise HTTPException(404, f"there is no mirror named '{printable(name[:80])}'")
        return folder

    def create(self, name: str, typed_url: str, lines: Sequence[str]) -> Path:
        """Makes a folder as `w3mir init` does. Raises ConfigError or HTTPException, and then has made nothing."""
        _check_name(name)
        folder, url = self.path / name, values.typed_url(typed_url)
        taken = HTTPException(409, f"there is a folder named '{name}' already; choose another name")
        if os.path.lexists(folder):
            raise taken
        check_config(folder, first_config(url, lines))
        try:
            folder.mkdir()
        except FileExistsError:
            raise taken from None
        init(url, folder, lines=lines)
        return folder
