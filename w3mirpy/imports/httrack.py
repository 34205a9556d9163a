"""Reads a folder that HTTrack wrote: by its cache, and else by the comments that it leaves in pages."""

import contextlib
import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from w3mirpy.base import platform
from w3mirpy.imports import httrack_cache
from w3mirpy.imports.catalog import CHUNK, Capture, Catalog, web_address
from w3mirpy.imports.conversion import names_in, query_of, relative_links, unconverted
from w3mirpy.imports.folders import CONVERTED, Folder
from w3mirpy.links import media
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import urls
from w3mirpy.store.model import OK
from w3mirpy.store.scratch import ScratchMap

_CACHE = "hts-cache"
_OWN_FILES = re.compile(r"hts-[^/]*(?:/.*)?|(?:backblue|fade|external)\.gif|(?:index|external)\.html|cookies\.txt")
_FOOTER = re.compile(rb"(?:\r?\n)?<!-- Mirrored from (.{1,8000}?) by HTTrack Website Copier[^>]{0,200}-->(?:\r?\n)?")
_ADDED = re.compile(rb"<!-- Added by HTTrack -->(<meta [^>]{0,200}>)<!-- /Added by HTTrack -->(?:\r?\n)?")
_REDIRECT_PAGE = re.compile(rb"(?is)<!-- Created by HTTrack.{0,2000}?Page has moved")
_QUERY_HASH = re.compile(r"[0-9a-f]{4}(?:-\d+)?(?=\.\w+$)")
_START = re.compile(rb" launched on .* at (\S+)")


def is_httrack(source: Path) -> bool:
    if any((source / name).exists() for name in (_CACHE, "hts-log.txt")):
        return True
    for page in (each for pattern in ("*.html", "*/*.html", "*/*/*.html") for each in source.glob(pattern)):
        with contextlib.suppress(OSError), page.open("rb") as file:
            return b"HTTrack Website Copier" in file.read(CHUNK)
    return False


def _address(written: bytes, scheme: str = "http") -> str:
    """HTTrack leaves out `http://`, and decodes much of the rest."""
    text = quote(written, bytes(range(33, 127)).replace(b"#", b""))
    return web_address(text if re.match("[a-z]+://", text) else f"{scheme}://{text}")


def _place_and_size(url: str, size: int | str) -> str:
    """HTTrack saves a server's error message as a file, under a name that its cache does not give."""
    return f"{urls.identity(urls.folder(url))} {size}"


def told_start(source: Path) -> str:
    """The first address of the last run, if its log is there."""
    with contextlib.suppress(OSError), (source / "hts-log.txt").open("rb") as log:
        if match := _START.search(log.readline(CHUNK)):
            return _address(match[1])
    return ""


class HttrackReader:
    def __init__(self, source: Path, start: str, catalog: Catalog) -> None:
        self._source, self._catalog, self._scheme = source, catalog, urls.split(start)[0] if start else "http"
        self._folder = Folder(source, start, catalog)
        self._urls: ScratchMap[str] = catalog.scratch_map()
        """By the name of a file, where it came from."""
        self._cached: ScratchMap[bool] = catalog.scratch_map()
        self._error_messages: ScratchMap[bool] = catalog.scratch_map()

    def read(self) -> None:
        self._read_cache(self._source / _CACHE / "new.zip")
        if (self._source / "hts-in_progress.lock").exists() or not self._folder.is_file(f"{_CACHE}/new.zip"):
            # An update was stopped, and had not come to the rest.
            self._read_cache(self._source / _CACHE / "old.zip")
        self._folder.for_each_file(self._learn_urls)
        self._folder.for_each_file(self._add)

    def _read_cache(self, path: Path) -> None:
        try:
            for entry in httrack_cache.entries(path, self._catalog) if path.is_file() else ():
                if (url := _address(entry.address)) and not self._catalog.get(url):
                    self._add_cached(url, entry, path.stat().st_mtime)
        except PermissionError as error:
            self._catalog.note(path, error)

    def _saved_name(self, written: str) -> str:
        """Older releases wrote the whole path, on the machine of that time."""
        parts = platform.name_from_bytes(written.encode("latin-1")).replace("\\", "/").split("/")
        names = ("/".join(parts[count:]) for count in range(len(parts)))
        return next(filter(self._folder.is_file, names), "")

    def _add_cached(self, url: str, entry: httrack_cache.CacheEntry, time: float) -> None:
        headers, name = entry.headers, self._saved_name(entry.headers.get("x-save", ""))
        status = int(code) if (code := headers.get("x-statuscode", "")).isdecimal() else 0
        if charset := headers.get("x-charset"):
            headers["content-type"] = f"{headers.get('content-type', '')}; charset={charset}"
        if offered := headers.get("content-disposition"):
            headers["content-disposition"] = f'attachment; filename="{offered}"'
        if status != OK:
            self._catalog.add(Capture(url, status, headers, time))
            if status >= HTTPStatus.BAD_REQUEST:
                self._error_messages[_place_and_size(url, headers.get("x-size", ""))] = True
            return
        if name:
            self._urls[name] = url
        if headers.get("x-in-cache") == "1" and entry.body:
            self._catalog.add(Capture(url, status, headers, time, entry.body), is_from_folder=True)
        elif not name:
            if "x-save" in headers:
                self._catalog.note(url, "HTTrack's cache lists it, but its file is missing")
            return
        elif headers.get("x-in-cache") == "1" or media.declared(headers.get("content-type", ""))[0] in CONVERTED:
            return  # Its file has converted links, and is read as if there were no cache.
        else:
            self._add_saved(name, Capture(url, status, headers, time))
        self._cached[name] = True

    def _add_saved(self, name: str, cached: Capture) -> None:
        path, size = self._folder.root / name, cached.headers.get("x-size", "")
        body = cached.body._replace(size=path.stat().st_size, file=str(path))
        is_rewritten = media.declared(cached.headers.get("content-type", ""))[0] in media.SCANNED_TEXTS
        if size.isdecimal() and body.size < int(size) and not is_rewritten:
            self._catalog.note(path, f"it has {body.size:,} of {int(size):,} bytes")
        else:
            self._catalog.add(cached._replace(body=body), is_from_folder=True)

    def _is_uncached(self, name: str) -> bool:
        return not (self._cached.get(name) or _OWN_FILES.fullmatch(name))

    def _learn_urls(self, name: str) -> None:
        """A page names its own address. A link keeps its query, of which the file's name has only a hash."""
        if not self._is_uncached(name) and name != "index.html":
            return
        capture = self._folder.capture_of(name, "http://host/")
        data = self._folder.text_of(capture)
        if (footer := _FOOTER.search(data)) and (url := _address(footer[1], self._scheme)):
            self._urls[name] = url
        scan = scan_text(data, capture.url, capture.headers["content-type"] or media.HTML)
        for link in relative_links(scan):
            target, query = names_in(link, name, scan.codec)[0], query_of(link)
            if query and _QUERY_HASH.search(target) and not self._urls.get(target):
                self._urls[target] = self._folder.url_of(_QUERY_HASH.sub("", target), query)

    def _url_of(self, name: str, query: str = "") -> str:
        return self._urls.get(name) or (self._folder.url_of(name) if self._folder.is_file(name) else "")

    def _add(self, name: str) -> None:
        if self._cached.get(name) or (_OWN_FILES.fullmatch(name) and not self._urls.get(name)):
            return
        if not (url := self._url_of(name)):
            self._catalog.note(self._folder.root / name, "nothing tells which address it came from")
        elif not self._catalog.get(url):
            capture = self._folder.capture_of(name, url)
            if not self._is_error_message(capture):
                self._catalog.add(self._restored(name, capture), is_from_folder=True)

    def _is_error_message(self, capture: Capture) -> bool:
        is_alike = self._error_messages.get(_place_and_size(capture.url, capture.body.size))
        return bool(is_alike) and not _FOOTER.search(self._folder.text_of(capture))

    def _restored(self, name: str, capture: Capture) -> Capture:
        if not (saved := self._folder.text_of(capture)):
            return capture
        media_type, data = capture.headers["content-type"], _ADDED.sub(b"", _FOOTER.sub(b"", saved))
        data = unconverted(data, scan_text(data, capture.url, media_type), name, capture.url, self._url_of)
        if _REDIRECT_PAGE.search(saved) and (links := scan_text(data, capture.url, media_type).links):
            return Capture(capture.url, 301, {"location": links[0].url}, capture.time)
        if added := _ADDED.search(saved):
            # It stands for the server's header.
            capture.headers["content-type"] += f"; charset={media.declared(added[1].decode('latin-1'))[1]}"
        return capture if data == saved else self._folder.pieced_together(capture, data)
