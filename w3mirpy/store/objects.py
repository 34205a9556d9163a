"""Bodies by their SHA-256, under `.w3mir/objects/`: originals, held replacements and snapshots."""

import contextlib
import errno
import hashlib
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from w3mirpy.base import platform, zstd
from w3mirpy.base.caches import BoundedDict

_LARGEST_COMPRESSED = 64 << 20
_serial = itertools.count()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_all(file: IO[bytes], data: bytes) -> None:
    """For a file without a buffer, which takes fewer system calls but may write only a part."""
    view = memoryview(data)
    while view:
        view = view[file.write(view) :]


def discard(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        platform.unlink(path)


@contextlib.contextmanager
def _unless_unreadable() -> Iterator[None]:
    from zstandard import ZstdError

    try:
        yield
    except (ZstdError, FileNotFoundError, IsADirectoryError):
        pass
    except OSError as error:
        if error.errno != errno.EIO:
            raise


class TemporaryFile(NamedTuple):
    path: str
    hash: str


class Objects:
    """Safe to share between threads and processes. Bodies are kept as zstd, but for very large and small ones."""

    def __init__(self, state: str) -> None:
        self.state = state
        self._folder = platform.below(state, "objects")
        self.scratch = os.path.join(state, "tmp")
        self._sound = BoundedDict[str, bool](50_000)
        """The objects that were lately written or read whole."""

    def temporary(self) -> str:
        """A new path on the mirror's file system. The next run clears what is left there."""
        return f"{self.scratch}/{os.getpid()}-{next(_serial)}"

    def clear_temporary(self) -> None:
        try:
            os.rmdir(self.scratch)
        except OSError:
            import shutil

            shutil.rmtree(self.scratch, ignore_errors=True)
        os.makedirs(self.scratch, exist_ok=True)

    def write_temporary(self, data: bytes) -> str:
        with open(path := self.temporary(), "wb", buffering=0) as file:
            write_all(file, data)
        return path

    def move_to_temporary(self, path: Path) -> str:
        platform.replace(path, temporary := self.temporary())
        return temporary

    def _plain(self, hash: str) -> str:
        return f"{self._folder}{os.sep}{hash[:2]}{os.sep}{hash}"

    def path(self, hash: str) -> str | None:
        plain = self._plain(hash)
        return next((path for path in (plain + ".zst", plain) if os.path.exists(path)), None)

    def is_sound(self, hash: str) -> bool:
        """Says whether the object is there and still has its hash."""
        if hash in self._sound:
            return self.path(hash) is not None
        try:
            deque(self.chunks(hash), maxlen=0)
        except LookupError:
            return False
        return True

    def keep_if_sound(self, hash: str) -> bool:
        """As `is_sound`, but a damaged object is set aside, so that the true bytes can take its place."""
        while self.path(hash):
            if self.is_sound(hash):
                return True
            self.drop(hash)
        return False

    def _enter(self, temporary: str, path: str) -> None:
        try:
            platform.replace(temporary, path)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            platform.replace(temporary, path)

    def put(self, hash: str, data: bytes) -> None:
        if not self.keep_if_sound(hash):
            self._enter(self.write_temporary(zstd.compressor().compress(data)), self._plain(hash) + ".zst")
            self._sound[hash] = True

    def link(self, hash: str, path: str) -> None:
        """Keeps a file that is about to be replaced as the object, if the file system allows."""
        if self.keep_if_sound(hash):
            return
        with contextlib.suppress(OSError):
            try:
                os.link(path, self._plain(hash))
            except FileNotFoundError:
                os.makedirs(os.path.dirname(self._plain(hash)), exist_ok=True)
                os.link(path, self._plain(hash))

    def put_file(self, hash: str, path: str, *, move: bool = False) -> None:
        """Keeps the file's bytes, unless a sound object has them. With `move`, the file is gone afterwards."""
        if self.keep_if_sound(hash):
            pass
        elif os.path.getsize(path) <= _LARGEST_COMPRESSED:
            with open(path, "rb") as file:
                self._put_stream(hash, file)
        else:
            import shutil

            self._enter(path if move else shutil.copyfile(path, self.temporary()), self._plain(hash))
        self._sound[hash] = True
        if move:
            discard(path)

    def _put_stream(self, hash: str, source: IO[bytes]) -> None:
        with open(temporary := self.temporary(), "wb") as file:
            zstd.compressor().copy_stream(source, file, os.fstat(source.fileno()).st_size)
        self._enter(temporary, self._plain(hash) + ".zst")

    def chunks(self, hash: str) -> Iterator[bytes]:
        """Raises LookupError, at the latest after the last chunk, if the object is missing or damaged."""
        from zstandard import ZstdDecompressor

        check = hashlib.sha256()
        if path := self.path(hash):
            # An object that the disk cannot read is as lost as one that has changed.
            with _unless_unreadable(), open(path, "rb") as file:
                source = ZstdDecompressor().stream_reader(file) if path.endswith(".zst") else file
                while chunk := source.read(1 << 20):
                    check.update(chunk)
                    yield chunk
        if not path or check.hexdigest() != hash:
            raise LookupError(hash)
        self._sound[hash] = True

    def read(self, hash: str) -> bytes | None:
        try:
            return b"".join(self.chunks(hash))
        except LookupError:
            return None

    def copy_out(self, hash: str) -> str | None:
        """A temporary file with the object's bytes."""
        try:
            with open(temporary := self.temporary(), "wb") as file:
                file.writelines(self.chunks(hash))
        except LookupError:
            discard(temporary)
            return None
        return temporary

    def drop(self, hash: str) -> None:
        """Moves a damaged object to `damaged/`, since it may be all that is left of a snapshot's document."""
        if path := self.path(hash):
            os.makedirs(f"{self.state}/damaged", exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                platform.replace(path, platform.below(self.state, f"damaged/{os.path.basename(path)}"))

    def collect(self, is_needed: Callable[[str], object]) -> None:
        """Deletes every object whose hash is not needed."""
        for folder, _, names in os.walk(self._folder):
            for name in names:
                if not is_needed(name.removesuffix(".zst")):
                    discard(os.path.join(folder, name))
