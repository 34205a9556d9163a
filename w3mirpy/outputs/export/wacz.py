"""WACZ 1.1.1, the form that ReplayWeb.page and web archives read: a zip of WARC files, an index and a list of pages."""

import hashlib
import itertools
import json
import struct
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from w3mirpy.base.dates import iso_date
from w3mirpy.base.events import Step
from w3mirpy.base.version import __version__
from w3mirpy.links import media
from w3mirpy.outputs.disc.files import DiscFile
from w3mirpy.outputs.disc.mirror import DiscMirror
from w3mirpy.outputs.export import cdx, reconstructed, wacz_package
from w3mirpy.outputs.export.job import Export, WrittenExport
from w3mirpy.outputs.export.recorded import RecordedWarcs, checked_file
from w3mirpy.outputs.export.texts import ExportedFile, with_texts
from w3mirpy.outputs.seals.signing import Seal, first_that_seals, seal
from w3mirpy.scope import made_up
from w3mirpy.store.model import Resource

_RECONSTRUCTED = "reconstructed.warc.gz"
_PAGES_HEAD = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
_FIRST_ZIP_DATE = 315532800


def _json_line(content: object) -> bytes:
    return json.dumps(content).encode() + b"\n"


def _unix_time_field(moment: int) -> bytes:
    """Info-ZIP's "extended timestamp", with only the time of the last change."""
    return struct.pack("<2sHBI", b"UT", 5, 1, moment)


def _is_page(each: ExportedFile) -> bool:
    return each.resource is not None and each.resource.response.type in media.PAGES


def _warc_files(export: Export) -> Iterator[DiscFile]:
    """The recorded files, oldest first. Two mirrors may share a folder, or have files of one name in theirs."""
    folders = {each.config.warc.resolve(): each.folder for each in export.mirrors if each.config.warc}
    sources = [(source, prefix) for folder, prefix in folders.items() for source in sorted(folder.glob("*.warc.gz"))]
    for source, prefix in Step(export.observer, "Checking the WARC files", len(sources)).counting(sources):
        yield checked_file(source, f"archive/{prefix}-{source.name}" if len(folders) > 1 else f"archive/{source.name}")


class _Writer:
    """Writes the members of one WACZ, and notes the hash of each."""

    def __init__(self, archive: zipfile.ZipFile, export: Export) -> None:
        self._archive, self._export = archive, export
        self._recorded, self._index = RecordedWarcs(), cdx.CdxIndex()
        self._moment = max(mirror.copied for mirror in export.mirrors)
        self._members: list[dict[str, object]] = []
        self.pages = 0

    def _add(self, path: str, blocks: Iterable[bytes]) -> str:
        """Members are stored as they are, so that a replay can read any part of one. Returns the hash."""
        entry = zipfile.ZipInfo(path, time.gmtime(max(self._moment, _FIRST_ZIP_DATE))[:6])
        entry.external_attr = 0o100644 << 16
        # Unless the zip's directory gives a member an extra field, ReplayWeb.page assumes that its local header has
        # none either. That has one for Zip64, so every record would be read from the wrong place.
        entry.extra = _unix_time_field(self._moment)
        digest = hashlib.sha256()
        with self._archive.open(entry, "w", force_zip64=path.startswith("archive/")) as stream:
            for block in blocks:
                digest.update(block)
                stream.write(block)
        self._members.append(wacz_package.member(path, digest.hexdigest(), entry.file_size))
        return digest.hexdigest()

    def add_recorded(self) -> None:
        files = list(_warc_files(self._export))
        step = Step(self._export.observer, "Copying the WARC files", sum(file.size for file in files))
        for file in files:
            self._add(file.path, file._replace(on_read=step.advance).blocks())
            for capture in self._recorded.captures(file):
                self._index.add(capture)

    def _unrecorded(self) -> Iterator[reconstructed.Reply]:
        mirrors = self._export.mirrors
        step = Step(self._export.observer, "Writing the records", sum(len(mirror.files) for mirror in mirrors))
        for mirror in mirrors:
            redirects = (each for each in mirror.reader.store.queries.redirects() if not each.has_copy)
            for resource in itertools.chain(mirror.reader.copies(), redirects):
                step.advance(resource.has_own_file)
                if resource.is_sitemap or made_up.is_rendering(resource.url) or self._recorded.date_of(resource):
                    continue
                yield reconstructed.reply_of(mirror, resource)

    def _records(self, replies: Iterable[reconstructed.Reply]) -> Iterator[bytes]:
        info = b"".join(reconstructed.info_record(_RECONSTRUCTED, iso_date(self._moment)))
        yield info
        end = len(info)
        for reply in replies:
            digest, record = reconstructed.response_record(reply)
            start = end
            for block in record:
                end += len(block)
                yield block
            facts = reply.url, reply.date, reply.media_type, reply.status, digest
            self._index.add(cdx.Capture(*facts, _RECONSTRUCTED, start, end - start, reply.request))

    def add_reconstructed(self) -> None:
        replies = self._unrecorded()
        if first := next(replies, None):
            self._add(f"archive/{_RECONSTRUCTED}", self._records(itertools.chain([first], replies)))

    def add_index(self) -> None:
        self._add(cdx.BLOCKS, self._index.blocks())
        self._add(cdx.BLOCK_LIST, [self._index.block_list()])

    def _date_of(self, mirror: DiscMirror, resource: Resource) -> str:
        """The moment at which a replay shows what the mirror does. A later capture may be of a change held back."""
        return self._recorded.date_of(resource) or iso_date(mirror.fetched(resource))

    def _page_lines(self) -> Iterator[bytes]:
        yield _json_line(_PAGES_HEAD)
        for (mirror, _, resource), texts in with_texts(self._export, _is_page):
            for text in texts:
                assert resource
                # A replay has no page at a path that only the app knows, so such text leads to the app.
                url = resource.url + (text.route if text.route.startswith("#") else "")
                self.pages += 1
                page = {"id": str(self.pages), "url": url, "ts": self._date_of(mirror, resource)}
                yield _json_line(page | {"title": text.title or url, "text": "\n".join(text.pages)})

    def add_pages(self) -> None:
        self._add("pages/pages.jsonl", self._page_lines())

    def add_package(self) -> bytes:
        """Adds the list of all other members with their hashes, and returns it."""
        first = self._export.mirrors[0]
        package = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": self._export.title,
            "created": iso_date(self._moment),
            "software": f"w3mir {__version__}",
        }
        if main := first.resource_at(first.main_path):
            package |= {"mainPageUrl": main.url, "mainPageDate": self._date_of(first, main)}
        data = json.dumps({**package, "resources": self._members}, indent=2).encode()
        self._add(wacz_package.PACKAGE, [data])
        return data

    def add_digest(self, package: bytes, made: Seal) -> None:
        self._add(wacz_package.DIGEST, [wacz_package.digest_of(package, made.files)])


def write_wacz(target: Path, export: Export) -> WrittenExport:
    """Writes the recorded WARC files, and reconstructs records for whatever copy or redirect those lack.

    The list of hashes is sealed as the first config that asks for it says.
    """
    sealing = first_that_seals(mirror.config for mirror in export.mirrors)
    with zipfile.ZipFile(target, "x") as archive:
        writer = _Writer(archive, export)
        writer.add_recorded()
        writer.add_reconstructed()
        writer.add_index()
        writer.add_pages()
        package = writer.add_package()
        made = seal(package, sealing) if sealing else Seal()
        writer.add_digest(package, made)
    return WrittenExport(writer.pages, made.problem)
