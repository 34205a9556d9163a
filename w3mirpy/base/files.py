"""Writes files so that they are whole or absent at any instant."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from w3mirpy.base import platform


@contextlib.contextmanager
def scratch_folder(parent: Path | None, prefix: str = ".w3mir-", suffix: str = "") -> Iterator[Path]:
    """Makes a folder in `parent`, or else among the system's temporary files, and deletes it after the block."""
    from tempfile import TemporaryDirectory, gettempdir

    with TemporaryDirectory(suffix, prefix, platform.deep(parent or gettempdir()), ignore_cleanup_errors=True) as name:
        yield Path(platform.readable(name))


def write_whole(path: Path, *parts: Iterable[bytes]) -> None:
    """Writes the parts to `path`. If that raises OSError, what was there is still there.

    A symlink and a file's permissions stay. A device or pipe, such as /dev/stdout, is simply written to.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            for part in parts:
                file.writelines(part)
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".w3mir-{os.urandom(4).hex()}.part")
    # A file that is replaced may be private, as a config with a password is.
    mode = 0o600 if target.exists() else 0o666
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            for part in parts:
                file.writelines(part)
            file.flush()
            platform.sync(file.fileno())
        if target.exists():
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        platform.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
