"""A folder of WARC files: appends records, starts a new file when one is full, and repairs what a kill left."""

import os
import shutil
import time
from pathlib import Path
from typing import IO

from w3mirpy.base import platform
from w3mirpy.base.permissions import apply_umask, make_folders
from w3mirpy.outputs.warc import records
from w3mirpy.store.warc_index import INDEX_NAME, WarcIndex

FILE_SIZE = 10**9
_COMMIT_SECONDS = 2


class WarcFolder:
    """Appends to the WARC files of one folder, for one thread at a time.

    The index names a file before it exists, so every torn file is found again. It learns of a record after that is
    written, so a kill can only make it forget one, and a forgotten body is recorded again.
    """

    def __init__(self, path: Path, info: records.Fields, umask: int | None) -> None:
        self._umask = umask
        self._path, self._info = path, info
        make_folders(path, umask)
        self.index = WarcIndex(path)
        apply_umask(path / INDEX_NAME, umask)
        self._file: IO[bytes] | None = None
        self._number, self._committed = 0, time.monotonic()
        for number, name, size in self.index.files():
            if size is None:
                self._cut_back(number, path / name)
            elif not (path / name).is_file() or (path / name).stat().st_size != size:
                # Moved away or altered by the user. Nothing new may depend on it.
                self.index.close_file(number, 0)

    def _cut_back(self, number: int, path: Path) -> None:
        size = 0
        if path.is_file():
            with path.open("r+b") as file:
                size = file.truncate(records.end_of_whole_records(file))
            if not size:
                platform.unlink(path)
        self.index.close_file(number, size)

    def _start_file(self) -> IO[bytes]:
        while True:
            self._number = self.index.add_file()
            name = f"w3mir-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{self._number:05}.warc.gz"
            if not (self._path / name).exists():
                break
        self.index.name_file(self._number, name)
        self._file = file = (self._path / name).open("xb")
        apply_umask(self._path / name, self._umask)
        fields = {"WARC-Date": records.now(), "WARC-Filename": name, "Content-Type": "application/warc-fields"}
        file.writelines(records.record("warcinfo", fields, records.field_lines(self._info)))
        return file

    def append(self, packed: IO[bytes]) -> tuple[int, int]:
        """Adds whole records, all to one file. Returns the file's number and its new size."""
        size = packed.seek(0, os.SEEK_END)
        if self._file and self._file.tell() + size > FILE_SIZE:
            self._end_file()
        packed.seek(0)
        try:
            file = self._file or self._start_file()
            shutil.copyfileobj(packed, file)
            file.flush()
        except BaseException:
            # Nothing may follow a torn record. The index still has this file as open, so it will be cut back.
            self._file = None
            raise
        if time.monotonic() > self._committed + _COMMIT_SECONDS:
            self.index.commit()
            self._committed = time.monotonic()
        return self._number, file.tell()

    def _end_file(self) -> None:
        file, self._file = self._file, None
        if file:
            with file:
                platform.sync(file.fileno())
                self.index.close_file(self._number, file.tell())

    def close(self) -> None:
        """Writes the open file through to the disk, and frees the folder for other runs."""
        try:
            self._end_file()
        finally:
            self.index.close()
