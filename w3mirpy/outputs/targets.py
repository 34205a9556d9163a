"""Keeps what a command writes for the user from replacing a part of a mirror."""

import os
from pathlib import Path

from w3mirpy.base.errors import MirrorError
from w3mirpy.config.source import DEFAULT_NAMES
from w3mirpy.store.database import RECORD, STATE, has_record
from w3mirpy.store.store import reading


def check_outside_mirrors(target: Path) -> None:
    """Raises MirrorError if `target` is a file, the state or the config of any mirror that it lies in."""
    place = Path(os.path.realpath(target))
    for root in filter(has_record, place.parents):
        name = place.relative_to(root).as_posix()
        with reading(root, brief=True) as store:
            config = store.state.config
            is_config = name in DEFAULT_NAMES or (config and name == config.file)
            if is_config or name.partition("/")[0] == STATE or name.startswith(RECORD) or store.tree.get(name):
                raise MirrorError(f"cannot write {target}: it is part of the mirror")
