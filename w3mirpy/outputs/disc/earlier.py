"""A folder that an earlier `w3mir disc` wrote. It may be replaced as long as nothing of the user's is in it."""

from collections.abc import Iterator
from pathlib import Path

from w3mirpy.base import platform
from w3mirpy.base.errors import MirrorError
from w3mirpy.base.text import shortened
from w3mirpy.outputs.disc.files import OWN_FOLDER
from w3mirpy.outputs.verify import sums
from w3mirpy.store.objects import file_digest

_UNLISTED = (sums.NAME, *sums.SEAL_NAMES)
_OF_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")
_SHOWN = 10


def _foreign_files(folder: Path) -> Iterator[str]:
    hashes, _ = sums.parsed((folder / sums.NAME).read_bytes())
    top = platform.deep(folder)
    for path in top.rglob("*"):
        name = path.relative_to(top).as_posix()
        is_folder = path.is_dir() and not platform.is_link(path)
        if is_folder or name in _UNLISTED or path.name in _OF_FILE_MANAGERS:
            continue
        if name not in hashes or not path.is_file():
            yield f"{folder / name} was added"
        elif file_digest(str(path)) != hashes[name]:
            yield f"{folder / name} was edited or is damaged"


def check_earlier_disc(folder: Path) -> None:
    """Raises MirrorError unless the folder holds a disc, and nothing else."""
    if not ((folder / sums.NAME).is_file() and (folder / OWN_FOLDER).is_dir()):
        raise MirrorError(
            f"cannot write {folder}: it exists and is not an empty folder or an earlier disc; remove it or name another"
        )
    if foreign := sorted(_foreign_files(folder)):
        advice = f"cannot refresh {folder} without losing that; move it out of the folder, or delete it"
        raise MirrorError("\n".join([*shortened(foreign, _SHOWN), advice]))
