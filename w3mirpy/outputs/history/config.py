"""The config that a snapshot was taken with. It is kept as an object, which the manifest names by its hash."""

import json
from dataclasses import dataclass

from w3mirpy.config.settings import Entry
from w3mirpy.store.format1 import meta
from w3mirpy.store.state_model import AreaHistory, RecordedConfig


@dataclass(frozen=True)
class SnapshotConfig:
    """What `restore` needs to name and link a snapshot's documents as the mirror did."""

    mirror: RecordedConfig
    areas: list[AreaHistory]
    add_only_entries: tuple[Entry, ...] | None
    """The config of the run, if that was an add-only run."""

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The config lines of the run that took the snapshot."""
        return self.add_only_entries or self.mirror.entries

    def to_bytes(self) -> bytes:
        stored = {"mirror": meta.config_to_json(self.mirror), "areas": meta.areas_to_json(self.areas)}
        if self.add_only_entries is not None:
            stored["guest"] = [meta.entry_to_json(entry) for entry in self.add_only_entries]
        return json.dumps(stored, indent=1).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "SnapshotConfig":
        stored = json.loads(data)
        add_only_entries = tuple(map(meta.entry_from_json, stored["guest"])) if "guest" in stored else None
        return cls(meta.config_from_json(stored["mirror"]), meta.areas_from_json(stored["areas"]), add_only_entries)
