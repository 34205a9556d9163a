"""Reads, checks and saves a config as text."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from w3mirpy.base.errors import ConfigError, MirrorError
from w3mirpy.base.files import write_whole
from w3mirpy.base.text import saved_encoding
from w3mirpy.config.load import load
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import DEFAULT_NAMES, default_config
from w3mirpy.config.values import NOT_SET

_BOM = "\ufeff"


@dataclass(frozen=True)
class ConfigFile:
    """A config as it was when it was read."""

    path: Path
    data: bytes

    @property
    def text(self) -> str:
        return text_of(self.data)

    @property
    def version(self) -> str:
        """Changes when the file does."""
        return hashlib.sha256(self.data).hexdigest()[:32]


def text_of(data: bytes) -> str:
    """Returns the text of a file as an editor saved it, with its line ends but without its byte order mark."""
    return data.decode(saved_encoding(data), "replace").removeprefix(_BOM)


def config_path(folder: Path) -> Path:
    """Returns the config of the mirror in `folder`, or where it would be."""
    return default_config(folder) or folder / DEFAULT_NAMES[0]


def read_config(folder: Path) -> ConfigFile:
    """Returns the config, which is empty if there is no file."""
    path = config_path(folder)
    return ConfigFile(path, path.read_bytes() if path.exists() else b"")


def check_config(folder: Path, text: str) -> Settings:
    """Returns what `text` would come to as the config in `folder`. Raises ConfigError with every problem.

    A secret need not be in this process's environment, since the mirror may be updated from another.
    """
    try:
        return load(folder, config_path(folder), text=text)
    except ConfigError as error:
        if problems := [problem for problem in error.problems if not problem.endswith(NOT_SET)]:
            raise ConfigError(*problems) from None
    return load(folder, config_path(folder), text=text, fetching=False)


def _encoded_like(text: str, earlier: bytes) -> bytes:
    encoding = saved_encoding(earlier)
    if earlier.decode(encoding, "replace").startswith(_BOM):
        text = _BOM + text
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def save_config(earlier: ConfigFile, text: str) -> ConfigFile:
    """Replaces the file in one step, keeping its encoding and permissions, and any link to it.

    Raises ConfigError if the text has problems, and MirrorError if it cannot be written. Then nothing has changed.
    """
    check_config(earlier.path.parent, text)
    target, data = earlier.path.resolve(), _encoded_like(text, earlier.data)
    try:
        write_whole(target, [data])
    except OSError as error:
        raise MirrorError(f"cannot write {target}: {error.strerror}") from None
    return ConfigFile(earlier.path, data)
