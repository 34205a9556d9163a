"""Names on a disc. A mirror's own are never changed, as that would break links: they fit, or are refused."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.text import shortened
from w3mirpy.config.settings import NameStyle
from w3mirpy.outputs.disc.files import OWN_FOLDER
from w3mirpy.outputs.verify import sums
from w3mirpy.store.cleaning import Cleaner, fold

_PORTABLE = Cleaner(NameStyle.PORTABLE)
_LONGEST_FOLDER = 32
_LONGEST_PATH = 240
_SHOWN = 10
_TAKEN = ("index.html", OWN_FOLDER, "rr_moved", "autorun.inf", sums.NAME, *sums.SEAL_NAMES)


def folder_names(roots: Iterable[Path]) -> Iterator[str]:
    """Yields a distinct folder name on the disc for each mirror, made from the name of its own folder."""
    taken = set(map(fold, _TAKEN))
    for root in roots:
        short = root.name.encode(errors="replace")[:_LONGEST_FOLDER].decode(errors="ignore")
        name = _PORTABLE.segment(short or "mirror")
        candidates = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        name = next(each for each in candidates if taken.isdisjoint((fold(each), fold(f"{each}.w3mirrc.txt"))))
        taken |= {fold(name), fold(f"{name}.w3mirrc.txt")}
        yield name


def _faults(paths: Iterable[str]) -> Iterator[str]:
    spellings: dict[str, str] = {}
    for path in paths:
        if len(path) > _LONGEST_PATH:
            yield f"{path}: the path is longer than {_LONGEST_PATH} characters"
        while path and spellings.get(fold(path)) != path:
            above, _, name = path.rpartition("/")
            if (first := spellings.setdefault(fold(path), path)) != path:
                yield f"{path}: Windows and macOS cannot tell it from {first}"
            elif len(name.encode(errors="replace")) > 64:
                yield f"{path}: the name is longer than 64 bytes"
            elif _PORTABLE.segment(name) != name:
                yield f"{path}: the name is not allowed on every system"
            path = above


def check_portable(paths: Iterable[str]) -> None:
    """Raises MirrorError, naming the first few, if any path would not work on every system."""
    if faults := list(dict.fromkeys(_faults(paths))):
        advice = "a disc needs portable names: set 'Names: portable' and run w3mfix, which renames and relinks"
        raise MirrorError("\n".join([*shortened(faults, _SHOWN), advice]))
