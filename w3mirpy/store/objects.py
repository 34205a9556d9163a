"""Bodies by their SHA-256, under `.w3mir/objects/`: originals, held replacements and snapshots."""

import contextlib
import hashlib
import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from typing import IO

_LARGEST_COMPRESSED = 64 << 20
_serial = itertools.count()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def discard(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


class Objects:
    """Safe to share between threads and processes. Large bodies are kept as they are, the rest as zstd."""

    def __init__(self, state: str) -> None:
        self.state = state
        self.scratch = os.path.join(state, "tmp")

    def temporary(self) -> str:
        """A new path on the mirror's file system. The next run clears what is left there."""
        return f"{self.scratch}/{os.getpid()}-{next(_serial)}"

    def write_temporary(self, data: bytes) -> str:
        with open(path := self.temporary(), "wb") as file:
            file.write(data)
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
        import zstandard

        if not self.path(hash):
            self._enter(self.write_temporary(zstandard.compress(data, 1)), self._plain(hash) + ".zst")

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
        import zstandard

        with open(temporary := self.temporary(), "wb") as file:
            zstandard.ZstdCompressor(1).copy_stream(source, file, os.fstat(source.fileno()).st_size)
        self._enter(temporary, self._plain(hash) + ".zst")

    def chunks(self, hash: str) -> Iterator[bytes]:
        """Raises LookupError, at the latest after the last chunk, if the object is missing or damaged."""
        import zstandard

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
