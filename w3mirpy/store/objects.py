"""Bodies by their SHA-256, under `.w3mir/objects/`: originals, held replacements and snapshots."""

import contextlib
import hashlib
import itertools
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from typing import IO

import zstandard

_LARGEST_COMPRESSED = 64 << 20
_serial = itertools.count()
_this_thread = threading.local()


def _compressor() -> zstandard.ZstdCompressor:
    if not hasattr(_this_thread, "compressor"):
        _this_thread.compressor = zstandard.ZstdCompressor(1)
    compressor: zstandard.ZstdCompressor = _this_thread.compressor
    return compressor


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
        os.unlink(path)


class Objects:
    """Safe to share between threads and processes. Bodies are kept as zstd, but for very large and small ones."""

    def __init__(self, state: str) -> None:
        self.state = state
        self.scratch = os.path.join(state, "tmp")

    def temporary(self) -> str:
        """A new path on the mirror's file system. The next run clears what is left there."""
        return f"{self.scratch}/{os.getpid()}-{next(_serial)}"

    def write_temporary(self, data: bytes) -> str:
        with open(path := self.temporary(), "wb", buffering=0) as file:
            write_all(file, data)
        return path

    def adopt_temporary(self, path: str) -> str:
        os.replace(path, temporary := self.temporary())
        return temporary

    def _plain(self, hash: str) -> str:
        return f"{self.state}/objects/{hash[:2]}/{hash}"

    def path(self, hash: str) -> str | None:
        plain = self._plain(hash)
        return next((path for path in (plain + ".zst", plain) if os.path.exists(path)), None)

    def _enter(self, temporary: str, path: str) -> None:
        try:
            os.replace(temporary, path)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(temporary, path)

    def put(self, hash: str, data: bytes) -> None:
        if not self.path(hash):
            self._enter(self.write_temporary(_compressor().compress(data)), self._plain(hash) + ".zst")

    def link(self, hash: str, path: str) -> None:
        """Keeps a file that is about to be replaced as the object, if the file system allows."""
        for _ in range(0 if self.path(hash) else 2):
            try:
                os.link(path, self._plain(hash))
            except FileNotFoundError:
                os.makedirs(os.path.dirname(self._plain(hash)), exist_ok=True)
                continue
            except OSError:
                pass
            return

    def put_file(self, hash: str, path: str, *, move: bool = False) -> None:
        if self.path(hash):
            pass
        elif os.path.getsize(path) <= _LARGEST_COMPRESSED:
            with open(path, "rb") as file:
                self._put_stream(hash, file)
        else:
            self._enter(path if move else shutil.copyfile(path, self.temporary()), self._plain(hash))
        if move:
            discard(path)

    def _put_stream(self, hash: str, source: IO[bytes]) -> None:
        with open(temporary := self.temporary(), "wb") as file:
            _compressor().copy_stream(source, file, os.fstat(source.fileno()).st_size)
        self._enter(temporary, self._plain(hash) + ".zst")

    def chunks(self, hash: str) -> Iterator[bytes]:
        """Raises LookupError, at the latest after the last chunk, if the object is missing or damaged."""
        check = hashlib.sha256()
        if path := self.path(hash):
            with open(path, "rb") as file, contextlib.suppress(zstandard.ZstdError):
                source = zstandard.ZstdDecompressor().stream_reader(file) if path.endswith(".zst") else file
                while chunk := source.read(1 << 20):
                    check.update(chunk)
                    yield chunk
        if not path or check.hexdigest() != hash:
            raise LookupError(hash)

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
        if path := self.path(hash):
            discard(path)

    def collect(self, is_needed: Callable[[str], object]) -> None:
        for folder, _, names in os.walk(f"{self.state}/objects"):
            for name in names:
                if not is_needed(name.removesuffix(".zst")):
                    discard(os.path.join(folder, name))
