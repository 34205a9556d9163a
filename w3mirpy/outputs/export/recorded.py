"""The WARC files that a mirror's runs have recorded, as a WACZ needs to know them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warcio.archiveiterator import ArchiveIterator  # type: ignore[import-untyped]
from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped]

from w3mirpy.base.errors import DamageError
from w3mirpy.outputs.disc.files import BLOCK, DiscFile
from w3mirpy.outputs.export.cdx import Capture
from w3mirpy.outputs.warc import records
from w3mirpy.scope import urls
from w3mirpy.store.history import ScratchLines
from w3mirpy.store.model import OK, Resource
from w3mirpy.store.objects import file_digest

_REVISIT = "warc/revisit"
_NOT_FOR_REPLAY = (206, 408, 429, *range(500, 600))
"""A replay would show these in place of the good copy from a moment later, or from the run before."""


def checked_file(source: Path, path: str) -> DiscFile:
    """Returns the WARC file that the WACZ will have at `path`. Raises DamageError unless all its records are whole."""
    with source.open("rb") as stream:
        whole = records.end_of_whole_records(stream)
    if whole != source.stat().st_size:
        raise DamageError(
            f"{source} is damaged from byte {whole:,} on. If a run is writing it, wait; if one was killed,"
            " the next cuts it back; else move it away, and the next run records again what it held"
        )
    return DiscFile(path, str(source), whole, file_digest(str(source)))


def _content_hash(record: Any) -> str:
    """The hash that the mirror's record has for this body: without chunking and compression."""
    digest, content = hashlib.sha256(), record.content_stream()
    while block := content.read(BLOCK):
        digest.update(block)
    return digest.hexdigest()


def _is_other_than_get(record: Any) -> bool:
    # warcio gives the first word of a request, as of a reply, as the protocol.
    return bool(record.rec_type == "request" and record.http_headers and record.http_headers.protocol != "GET")


class RecordedWarcs:
    """Reads WARC files, oldest first, and remembers when they last saw each version of each URL."""

    def __init__(self) -> None:
        self._hashes = ScratchLines()
        """The content's hash, by the id of a response record."""
        self._dates = ScratchLines()

    def date_of(self, resource: Resource) -> str:
        """Returns the date of the last record that has the mirror's copy or redirect. It is empty if there is none."""
        response = resource.response
        return self._dates.get(f"{resource.key} {response.status if response.target else response.hash}")

    def captures(self, file: DiscFile) -> Iterator[Capture]:
        """Yields the records of the file that a replay should use."""
        with open(file.source, "rb") as stream:
            reader = ArchiveIterator(stream)
            waiting: list[Capture] = []
            try:
                for record in reader:
                    # A request follows its reply. That to a script's POST is reconstructed, with the body it was for.
                    if not _is_other_than_get(record):
                        yield from waiting
                    waiting = []
                    if found := self._note(record):
                        place = reader.get_record_offset(), reader.get_record_length()
                        waiting = [Capture(*found, file.path.rpartition("/")[2], *place)]
                yield from waiting
            except ArchiveLoadFailed as error:
                raise DamageError(f"{file.source} is not a WARC file with a gzip member to each record") from error

    def _note(self, record: Any) -> tuple[str, str, str, int, str] | None:
        """Returns the first fields of the record's `Capture`, if it should have one."""
        field, head = record.rec_headers.get_header, record.http_headers
        url, date = field("WARC-Target-URI", ""), field("WARC-Date", "")
        # The revisit that stands for a 304 has no head of its own.
        status = int(head.get_statuscode()) if head and head.get_statuscode().isdecimal() else OK
        if record.rec_type not in ("response", "revisit") or status in _NOT_FOR_REPLAY or field("WARC-Truncated"):
            return None
        if record.rec_type == "response":
            media_type = head.get_header("Content-Type", "").partition(";")[0].strip().lower() if head else ""
            self._hashes.put(field("WARC-Record-ID"), hash := _content_hash(record))
        else:
            media_type, hash = _REVISIT, self._hashes.get(field("WARC-Refers-To", ""))
            if not hash:
                # The file with its body has been moved away.
                return None
        self._dates.put(f"{urls.identity(url)} {status if 300 <= status < 400 else hash}", date)
        return url, date, media_type, status, field("WARC-Payload-Digest", "")
