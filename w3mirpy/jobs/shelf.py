"""Finds the mirrors on a shelf: a folder whose subfolders are mirrors."""

import os
from pathlib import Path

from w3mirpy.config.source import default_config
from w3mirpy.store.database import RECORD


def is_mirror_folder(folder: Path) -> bool:
    """Says whether the folder has a config or a record."""
    return bool(default_config(folder)) or os.path.exists(folder / RECORD)


def on_shelf(shelf: Path) -> list[Path]:
    """Returns the folders of the mirrors, by name. Hidden folders are left out."""
    names = sorted(name for name in os.listdir(shelf) if not name.startswith("."))
    return [shelf / name for name in names if is_mirror_folder(shelf / name)]


def mirrors_at(directory: Path) -> list[Path]:
    """Returns the directory if it is a mirror, and else the mirrors on it."""
    return [directory] if is_mirror_folder(directory) else on_shelf(directory)
