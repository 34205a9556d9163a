"""The config that a mirror belongs to, as its record remembers it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.config import load
from w3mirpy.config.recognition import Recognition, with_presets
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import COMMAND_LINE, ConfigReader, default_config
from w3mirpy.store.database import damaged_record, has_record
from w3mirpy.store.state_model import RecordedConfig
from w3mirpy.store.store import Store

_FOR_ONE_RUN = ("Verbosity", "Debug")


def _file_of(store: Store, file: Path | None) -> str:
    return platform.relative(file.parent.resolve() / file.name, store.root.resolve()).as_posix() if file else ""


def is_add_only(store: Store, settings: Settings) -> bool:
    """Whether `settings` are not the mirror's own, so that a run with them may only add to it."""
    owner, file = store.state.config, _file_of(store, settings.config_file)
    if not owner or settings.force or (owner.file, owner.given_urls) == (file, settings.given_urls):
        return False
    if not owner.file:
        return not file
    # Leaving out the URLs that were once typed beside the config is no other config.
    return (store.root / owner.file).exists() and (file != owner.file or bool(settings.given_urls))


def remember(store: Store, settings: Settings) -> None:
    """Makes `settings` the mirror's own."""
    entries = tuple(entry for entry in settings.entries if entry.key not in _FOR_ONE_RUN)
    store.state.config = RecordedConfig(_file_of(store, settings.config_file), settings.given_urls, entries)


def recorded(store: Store) -> Settings | None:
    """The settings of the last run, without their secrets."""
    if not (owner := store.state.config):
        return None
    try:
        settings = load.from_entries(store.root, owner.entries)
    except ConfigError as error:
        raise damaged_record(store.root, f"its copy of the config cannot be read ({error})") from None
    file = Path(os.path.normpath(store.root.resolve() / owner.file)) if owner.file else None
    return replace(settings, config_file=file, given_urls=owner.given_urls)


def with_recorded_presets(store: Store, settings: Settings) -> Settings:
    """Settings that were just loaded, with the presets as the mirror's runs have found them."""
    return with_presets(settings, store.state.recognition or Recognition()) if settings.preset_names else settings


def current(store: Store, directory: Path, config_file: Path | None, directives: Iterable[str]) -> Settings:
    """The settings for a command that fetches nothing: the config file as it is now, and the last run's flags.

    Without a file, they are the recorded ones.
    """
    last = recorded(store)
    if last and not config_file and last.config_file and last.config_file.exists():
        config_file = last.config_file
    in_use, owner = config_file or default_config(directory), store.state.config
    is_another_file = in_use and owner and _file_of(store, directory / in_use) != owner.file
    if not last or is_another_file:
        settings = load.load(directory, config_file, directives, fetching=False)
        return with_recorded_presets(store, replace(settings, root=store.root))
    if not config_file:
        reader = ConfigReader(directory)
        extra = [entry for each in directives for entry in reader.line(each, COMMAND_LINE, directory)]
        if reader.problems:
            raise ConfigError(*reader.problems)
        settings = load.from_entries(store.root, last.entries, extra)
        return replace(settings, config_file=last.config_file, given_urls=last.given_urls)
    typed = [entry for entry in last.entries if entry.place == COMMAND_LINE]
    flags = typed[: len(typed) - len(last.given_urls)]
    settings = load.load(directory, config_file, [*flags, *directives], last.given_urls, fetching=False)
    return with_recorded_presets(store, replace(settings, root=store.root))


def root_for(directory: Path, config_file: Path | None, directives: Iterable[str]) -> Path:
    """The folder of the mirror that a command in `directory` is about: a config's `Cd` may put it elsewhere."""
    directory = directory.absolute()
    if not config_file and (has_record(directory) or not default_config(directory)):
        return directory
    return load.load(directory, config_file, directives, fetching=False).root
