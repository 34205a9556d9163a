"""Reads WARC and WACZ files into a catalog, in one pass, and goes on after damage."""

import contextlib
import gzip
import io
import json
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple

from warcio.archiveiterator import WARCIterator  # type: ignore[import-untyped]
from warcio.bufferedreaders import ChunkedDataReader  # type: ignore[import-untyped]
from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped]
from warcio.statusandheaders import StatusAndHeadersParserException  # type: ignore[import-untyped]

from w3mirpy.base import limits
from w3mirpy.base.dates import moment
from w3mirpy.imports.catalog import CHUNK, Capture, Catalog, web_address
from w3mirpy.store.model import OK
from w3mirpy.store.scratch import ScratchMap

ENDINGS = (".warc", ".warc.gz", ".wacz")
_GZIP, _PLAIN, _ZIP = b"\x1f\x8b\x08", b"WARC/", b"PK\x03\x04"
_HEAD_SIZE = 600
_TARGET = re.compile(rb"(?i)\nWARC-Target-URI: *<?([^\r\n>]+)>?\r")
_PARSER_ERRORS = (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError, ValueError)
"""What warcio raises for headers that make no sense. It trips over a missing one with an AttributeError."""
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class _DamageError(Exception):
    pass


class _Member:
    """One member of a gzip file, unpacked. warcio's own reader takes damage for the end of the file."""

    def __init__(self, file: IO[bytes], start: bytes) -> None:
        self._file, self._unpacker = file, zlib.decompressobj(zlib.MAX_WBITS | 16)
        self.unread = start
        """What was taken from the file, and is not unpacked yet. In the end, the start of the next member."""
        self.head = b""

    def read(self, size: int) -> bytes:
        if self.head:
            return self._unpack(size)
        # warcio would take a lone first byte for the start of packed data. A short head is had even if damage follows.
        while len(self.head) < _HEAD_SIZE and (data := self._unpack(_HEAD_SIZE - len(self.head))):
            self.head += data
        return self.head

    def _unpack(self, size: int) -> bytes:
        while not self._unpacker.eof:
            packed = self.unread or self._file.read(CHUNK)
            try:
                data = self._unpacker.decompress(packed, size)
            except zlib.error:
                raise _DamageError("its compressed data is damaged") from None
            self.unread = self._unpacker.unused_data if self._unpacker.eof else self._unpacker.unconsumed_tail
            if data:
                return data
            if not packed and not self._unpacker.eof:
                raise _DamageError("the file is cut short")
        return b""


class _Record(NamedTuple):
    kind: str
    ids: tuple[str, ...]
    """Its own, and those of the other records of its exchange."""
    body_names: tuple[str, ...]
    """What a revisit may call the body that it shares, the most exact first."""
    capture: Capture
    method: str = "GET"
    lack: str = ""
    """Why the body is not the whole document."""


def _find(file: IO[bytes], mark: bytes, offset: int) -> int | None:
    """Where `mark` next stands, from `offset` on."""
    file.seek(offset)
    tail = b""
    while chunk := file.read(CHUNK):
        if (index := (tail + chunk).find(mark)) >= 0:
            return offset - len(tail) + index
        offset, tail = offset + len(chunk), chunk[1 - len(mark) :]
    return None


def _time_of(record: Any) -> float:
    with contextlib.suppress(ValueError):
        date = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", ""))
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return (record.http_headers and moment(record.http_headers.get_header("Date", ""))) or 0


def _headers_of(record: Any) -> dict[str, str]:
    if not record.http_headers:
        return {"content-type": record.content_type or ""} if record.rec_type == "resource" else {}
    headers: dict[str, str] = {}
    for name, value in record.http_headers.headers:
        # warcio decodes UTF-8, and a reply's headers are Latin-1.
        name, value = name.lower(), value.encode().decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name == "link" and name in headers else value
    return headers


def _lack_of(record: Any, capture: Capture) -> str:
    length = capture.headers.get("content-length", "")
    is_short = length.isdecimal() and capture.body.size < int(length) and "transfer-encoding" not in capture.headers
    if record.rec_headers.get_header("WARC-Truncated") or record.rec_headers.get_header("WARC-Segment-Number"):
        return "only its beginning was recorded"
    if capture.status == 206:
        whole = f"bytes 0-{capture.body.size - 1}/{capture.body.size}"
        return "" if capture.headers.get("content-range") == whole else "only a part of it was recorded"
    # Some recorders unpack a body and leave its length as it was, but that makes it longer.
    return "only its beginning was recorded" if is_short else ""


def _check(record: Any) -> None:
    """Raises _DamageError for a record that has been read to its end, and is not as it was written."""
    if getattr(record.raw_stream, "limit", 0):
        raise _DamageError("the file is cut short")
    # Tools disagree on what the payload's digest covers, so it counts only if the body was sent as it is.
    is_coded = {"transfer-encoding", "content-encoding"} & _headers_of(record).keys()
    is_payload_judged = not is_coded and not record.rec_headers.get_header("WARC-Block-Digest")
    failures = ("block digest failed", "payload digest failed") if is_payload_judged else ("block digest failed",)
    if any(problem.startswith(failures) for problem in record.digest_checker.problems):
        raise _DamageError("it does not match its checksum")


class WarcReader:
    """Call `read` for each file, and then `finish`, since a revisit may refer to any of them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._bodies: ScratchMap[Capture] = catalog.scratch_map()
        self._replies: ScratchMap[_Record] = catalog.scratch_map()
        self._methods: ScratchMap[str] = catalog.scratch_map()
        self._count = 0
        self._url = ""
        self.start = ""
        """The start address, if a WACZ file names it."""
        logging.getLogger("warcio").setLevel(logging.ERROR)

    def read(self, path: Path) -> None:
        # warcio remarks on stray bytes there, and quotes them.
        with path.open("rb") as file, contextlib.redirect_stderr(io.StringIO()):
            if file.read(len(_ZIP)) != _ZIP:
                self._read_warc(file, path.name)
            elif not self._read_wacz(file, path.name):
                self._catalog.note(path.name, "it is damaged as a zip file")
                # Its WARC files are stored as they are, so their records can still be found.
                self._read_from(file, path.name, _find(file, _GZIP, 0), _GZIP)

    def _read_wacz(self, file: IO[bytes], name: str) -> bool:
        """Says whether the zip file was sound."""
        try:
            archive = zipfile.ZipFile(file)
            members = sorted(each for each in archive.namelist() if each.lower().endswith(ENDINGS[:2]))
            if any(each.header_offset < 0 for each in archive.infolist()):
                return False
            for member in members:
                with archive.open(member) as warc:
                    self._read_warc(warc, f"{name}/{member}")
        except _ZIP_ERRORS:
            return False
        with contextlib.suppress(*_ZIP_ERRORS, KeyError, TypeError), archive.open("datapackage.json") as package:
            self.start = self.start or web_address(str(json.loads(package.read(limits.CONFIG_SIZE))["mainPageUrl"]))
        return bool(members)

    def _read_warc(self, file: IO[bytes], name: str) -> None:
        file.seek(0)
        head = file.read(len(_PLAIN))
        is_packed = head.startswith(_GZIP) or (head != _PLAIN and name.lower().endswith(".gz"))
        self._read_from(file, name, 0, _GZIP if is_packed else _PLAIN)

    def _read_from(self, file: IO[bytes], name: str, offset: int | None, mark: bytes) -> None:
        """After damage, it tries each place where a record seems to start. One stretch of damage is told once."""
        count_at_damage = None
        while offset is not None:
            file.seek(offset)
            try:
                for reached in self._members(file) if mark == _GZIP else self._records(file):
                    offset = reached
                return
            except (_DamageError, *_PARSER_ERRORS) as error:
                if count_at_damage != self._count or self._url:
                    place = f"{self._url} in {name}" if self._url else name
                    cause = error if isinstance(error, _DamageError) else "there is no WARC record"
                    self._catalog.note(f"{place}, at byte {offset}", cause)
            count_at_damage, self._url = self._count, ""
            offset = _find(file, mark, offset + 1)

    def _members(self, file: IO[bytes]) -> Iterator[int]:
        """Yields the end of each member that it has read."""
        unread = b""
        while unread := unread or file.read(CHUNK):
            member = _Member(file, unread)
            try:
                for _ in self._records(member):
                    pass
            except _DamageError:
                if not self._url and (target := _TARGET.search(member.head)):
                    self._url = web_address(target[1].decode(errors="replace"))
                raise
            unread = member.unread
            yield file.tell() - len(unread)

    def _records(self, stream: IO[bytes] | _Member) -> Iterator[int]:
        """Yields the end of each record that it has read."""
        records = WARCIterator(stream, check_digests=True)
        for record in records:
            self._url = web_address(record.rec_headers.get_header("WARC-Target-URI", ""))
            if record.length is None:
                raise _DamageError("its record has no length")
            found = self._parsed(record)
            records.read_to_end()
            _check(record)
            self._count, self._url = self._count + 1, ""
            if found:
                self._enter(found)
            yield records.offset

    def _parsed(self, record: Any) -> _Record | None:
        kind, http, field = record.rec_type, record.http_headers, record.rec_headers.get_header
        if not self._url or kind not in ("request", "response", "revisit", "resource"):
            return None
        ids = tuple(filter(None, (field("WARC-Record-ID"), field("WARC-Concurrent-To"))))
        capture = Capture(self._url, OK, _headers_of(record), _time_of(record))
        if kind == "request":
            return _Record(kind, ids, (), capture, http.protocol.upper()) if http else None
        if http:
            status = http.get_statuscode()
            capture = capture._replace(status=int(status) if re.fullmatch("[0-9]{3}", status) else 0)
        elif kind == "response":
            return None
        if kind == "revisit":
            earlier_url = web_address(field("WARC-Refers-To-Target-URI", ""))
            names = field("WARC-Payload-Digest"), field("WARC-Refers-To"), earlier_url
            return _Record(kind, ids, tuple(filter(None, names)), capture)
        if capture.status in (OK, 203, 206):
            is_chunked = "chunked" in capture.headers.get("transfer-encoding", "").lower()
            stream = ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream
            capture = capture._replace(body=self._catalog.keep(iter(lambda: stream.read(CHUNK), b"")))
            lack, capture = _lack_of(record, capture), capture._replace(status=OK)
            names = field("WARC-Payload-Digest"), field("WARC-Record-ID"), self._url
            return _Record(kind, ids, tuple(filter(None, names)), capture, lack=lack)
        return _Record(kind, ids, (), capture)

    def _enter(self, record: _Record) -> None:
        if record.kind == "request":
            for each in record.ids if record.method != "GET" else ():
                self._methods[each] = record.method
            return
        self._replies[str(self._count)] = record
        if record.kind != "revisit" and not record.lack:
            for name in record.body_names:
                self._bodies[name] = record.capture

    def finish(self) -> None:
        """Fills the catalog. The reply to a form or a HEAD request is not the document at its address."""
        lacking: ScratchMap[tuple[str, str]] = self._catalog.scratch_map()
        for record in self._replies.values():
            if any(map(self._methods.get, record.ids)):
                continue
            capture = self._revisited(record) if record.kind == "revisit" else record.capture
            if capture and not record.lack:
                self._catalog.add(capture)
            else:
                url = record.capture.url
                lacking[url] = url, record.lack or "its record refers to an earlier one, which is not in the source"
        for url, cause in lacking.values():
            if not ((known := self._catalog.get(url)) and known.status == OK):
                self._catalog.note(url, cause)

    def _revisited(self, record: _Record) -> Capture | None:
        revisit = record.capture
        if revisit.status not in (OK, 304):
            return revisit
        if not (earlier := next(filter(None, map(self._bodies.get, record.body_names)), None)):
            return None
        headers = revisit.headers if revisit.status == OK and revisit.headers else earlier.headers
        coding = {"content-encoding": earlier.headers.get("content-encoding", "")}
        return Capture(revisit.url, OK, headers | coding, revisit.time, earlier.body)


def is_warc(path: Path) -> bool:
    """Whether its name or its first bytes say that it is a WARC or WACZ file."""
    if path.name.lower().endswith(ENDINGS):
        return True
    with contextlib.suppress(gzip.BadGzipFile, zlib.error, EOFError), gzip.open(path) as packed:
        return packed.read(len(_PLAIN)) == _PLAIN
    with contextlib.suppress(*_ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        return any(name.lower().endswith(ENDINGS) for name in archive.namelist())
    with path.open("rb") as file:
        return file.read(len(_PLAIN)) == _PLAIN
