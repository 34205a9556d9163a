"""Names on a disc. A mirror's own are never changed, as that would break links: they fit, or are refused."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.disc.items import OWN_FOLDER
from w3mirpy.errors import MirrorError
from w3mirpy.scope.rules import Scope
from w3mirpy.store.naming import Naming, fold
from w3mirpy.verify import sums

_PORTABLE = Naming(Settings(Path()), Scope())
_LONGEST_FOLDER = 32
_LONGEST_PATH = 240
_SHOWN = 10
_TAKEN = ("index.html", OWN_FOLDER, "rr_moved", "autorun.inf", sums.NAME, f"{sums.NAME}.sig", f"{sums.NAME}.tsr")


def folder_names(roots: Iterable[Path]) -> Iterator[str]:
    """A folder on the disc for each mirror, named after its own."""
    taken = set(map(fold, _TAKEN))
    for root in roots:
        short = root.name.encode(errors="replace")[:_LONGEST_FOLDER].decode(errors="ignore")
        name = _PORTABLE.clean(short or "mirror")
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
            elif _PORTABLE.clean(name) != name:
                yield f"{path}: the name is not allowed on every system"
            path = above


def check_portable(paths: Iterable[str]) -> None:
    if faults := list(dict.fromkeys(_faults(paths))):
        more = [f"and {len(faults) - _SHOWN:,} more"] if len(faults) > _SHOWN else []
        advice = "a disc needs portable names: set 'Names: portable' and run w3mfix, which renames and relinks"
        raise MirrorError("\n".join([*faults[:_SHOWN], *more, advice]))
