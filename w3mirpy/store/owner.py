"""The config that a mirror belongs to, as its record remembers it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from w3mirpy.config import load
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import COMMAND_LINE, Reader, default_config
from w3mirpy.errors import ConfigError
from w3mirpy.store.database import is_mirror, is_old_mirror
from w3mirpy.store.store import Store

_FOR_ONE_RUN = ("Verbosity", "Debug")


def _file_of(store: Store, file: Path | None) -> str:
    return os.path.relpath(file.parent.resolve() / file.name, store.root.resolve()) if file else ""


def is_guest(store: Store, settings: Settings) -> bool:
    """Whether a run with `settings` may only add to the mirror."""
    owner, file = store.db.get("config"), _file_of(store, settings.config_file)
    if not owner or settings.force or (owner["file"], owner["given"]) == (file, list(settings.given_urls)):
        return False
    if owner["file"]:
        # Leaving out the URLs that were once typed beside the config is no other config.
        return (store.root / owner["file"]).exists() and (file != owner["file"] or bool(settings.given_urls))
    return not file


def remember(store: Store, settings: Settings) -> None:
    entries = [entry for entry in settings.entries if entry.key not in _FOR_ONE_RUN]
    store.db.set(
        "config", {"file": _file_of(store, settings.config_file), "given": settings.given_urls, "entries": entries}
    )


def recorded(store: Store) -> Settings | None:
    """The settings of the last run, without their secrets."""
    if not (owner := store.db.get("config")):
        return None
    settings = load.from_entries(store.root, owner["entries"])
    file = Path(os.path.normpath(store.root.resolve() / owner["file"])) if owner["file"] else None
    return replace(settings, config_file=file, given_urls=tuple(owner["given"]))


def current(store: Store, directory: Path, config_file: Path | None, directives: Iterable[str]) -> Settings:
    """The settings for a command that fetches nothing: the config file as it is now, and the last run's flags.

    Without a file, they are the recorded ones.
    """
    last = recorded(store)
    if last and not config_file and last.config_file and last.config_file.exists():
        config_file = last.config_file
    default = default_config(directory)
    if not last or (
        (config_file or default)
        and _file_of(store, directory / (config_file or default or "")) != store.db.get("config")["file"]
    ):
        return replace(load.load(directory, config_file, directives, fetching=False), root=store.root)
    if not config_file:
        reader = Reader(directory)
        extra = [entry for each in directives for entry in reader.line(each, COMMAND_LINE, directory)]
        if reader.problems:
            raise ConfigError(*reader.problems)
        settings = load.from_entries(store.root, last.entries, extra)
        return replace(settings, config_file=last.config_file, given_urls=last.given_urls)
    typed = [entry for entry in last.entries if entry.place == COMMAND_LINE]
    flags = typed[: len(typed) - len(last.given_urls)]
    settings = load.load(directory, config_file, [*flags, *directives], last.given_urls, fetching=False)
    return replace(settings, root=store.root)


def root_for(directory: Path, config_file: Path | None, directives: Iterable[str]) -> Path:
    """The folder of the mirror that a command in `directory` is about: a config's `Cd` may put it elsewhere."""
    directory = directory.absolute()
    if not config_file and ((is_mirror(directory) and not is_old_mirror(directory)) or not default_config(directory)):
        return directory
    return load.load(directory, config_file, directives, fetching=False).root
