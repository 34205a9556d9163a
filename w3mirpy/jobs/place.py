"""Which mirror a command is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.store import owner
from w3mirpy.store.store import Store


@dataclass(frozen=True)
class MirrorPlace:
    """A mirror as the user names it: by a folder, and perhaps by a config file and more config lines."""

    directory: Path
    config_file: Path | None = None
    directives: Sequence[str] = ()

    def root(self) -> Path:
        """Returns the mirror's folder, which a config's `Cd` may put elsewhere. Raises ConfigError."""
        return owner.root_for(self.directory, self.config_file, self.directives)

    def settings(self, store: Store) -> Settings:
        """Returns the settings for work that fetches nothing: the config as it is now, and the last run's flags."""
        return owner.current(store, self.directory, self.config_file, self.directives)
