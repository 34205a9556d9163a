"""What the folders of wget and HTTrack have in common: a subfolder for each host, and files that were once replies."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from w3mirpy.base import limits, platform
from w3mirpy.imports.catalog import Body, Capture, Catalog, web_address
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.store.layout import says_its_type
from w3mirpy.store.model import OK, PIECED_TOGETHER

CONVERTED = (*media.PAGES, media.CSS)
"""The types whose links those tools convert."""

_HOST = re.compile(r"(localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\]|(?:[\w-]+\.)+(?:[a-z]{2,}|xn--[\w-]+))(?:[:+_](\d+))?")
_LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git|\.listing|wget-log(?:\.\d+)?")
_MARKUP = re.compile(rb"(?i)<(?:!doctype html|html|head|body|meta|div|a\s+href)\b")


def host_of(folder_name: str) -> str:
    """The host, with any port, that a folder is named after. Empty if it is no such name."""
    match = _HOST.fullmatch(folder_name.lower())
    return ":".join(filter(None, match.groups())) if match else ""


def quoted_path(name: str) -> str:
    return quote(os.fsencode(name), "/!$&'()*+,;=:@[]")


def type_of(name: str, head: bytes) -> str:
    """What a server will have called a file. Empty leaves it to the crawl, which looks at the bytes."""
    if known := media.by_extension(name):
        return known
    if says_its_type(name) and media.is_binary(head):
        return media.BINARY
    return media.HTML if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and _MARKUP.search(head) else ""


class Folder:
    """A tree of saved files. A file's *name* is its path from `root`, with slashes."""

    def __init__(self, source: Path, start: str, catalog: Catalog) -> None:
        """`start` is the start address, if that is known."""
        self._source, self._catalog = source, catalog
        self._scheme, self._base = urls.split(start)[0] if start else "http", ""
        """`_base` is the address of `root`, if its folders are not named after hosts."""
        hosts = {host_of(each.name) for each in source.iterdir() if each.is_dir()} - {""}
        own_host, start_host = host_of(source.name), urls.split(start)[1] if start else ""
        self.root = source
        has_only_hosts = hosts and not any(source.glob("*.htm*")) and not (start and start_host == own_host)
        if start_host in hosts or own_host in hosts or has_only_hosts:
            return
        base = self._base_for(start) if start else ""
        if own_host and (not start or base == f"{self._scheme}://{own_host}/"):
            self.root = source.parent
        else:
            self._base = base

    @property
    def tells_addresses(self) -> bool:
        """False if a page at the top of the source belongs to no host, or if there is no host at all."""
        if self._base or self.root != self._source:
            return True
        names = [each.name for each in self._source.iterdir() if each.is_dir()]
        return any(map(host_of, names)) and not any(self._source.glob("*.htm*"))

    def _base_for(self, start: str) -> str:
        """As many folders of the start address as the source lacks were cut off."""
        folders = urls.split(start)[2].split("/")[1:-1]
        names = [unquote(folder, errors="surrogateescape") for folder in folders]
        cut = next(count for count in range(len(names) + 1) if os.path.isdir(self._source.joinpath(*names[count:])))
        return "/".join([urls.origin(start), *folders[:cut], ""])

    def url_of(self, name: str, query: str = "") -> str:
        """The address that a name stands for, taken literally. Empty if it lies in no host's folder."""
        if name.rpartition("/")[2] == "index.html":
            name = name.removesuffix("index.html")
        if self._base:
            return web_address(self._base + quoted_path(name) + query)
        top, slash, path = name.partition("/")
        if not (slash and (host := host_of(top))):
            return ""
        return web_address(f"{self._scheme}://{host}/{quoted_path(path)}{query}")

    def is_file(self, name: str) -> bool:
        """Whether the source has this file. A name from the source itself may try to lead elsewhere."""
        if "\0" in name or not os.path.isfile(path := self.root / name):
            return False
        return Path(os.path.realpath(path)).is_relative_to(self._source)

    def names(self) -> Iterator[str]:
        """Those of all files, the shallowest of each folder first."""

        def note(error: OSError) -> None:
            self._catalog.note(error.filename, error)

        for folder, subfolders, files in os.walk(self._source, onerror=note):
            subfolders[:] = sorted(each for each in subfolders if not _LITTER.fullmatch(each))
            linked = [each for each in subfolders if platform.is_link(os.path.join(folder, each))]
            for each in sorted(files + linked):
                name = Path(folder, each).relative_to(self.root).as_posix()
                if not self.is_file(name):
                    self._catalog.note(self.root / name, "it is no plain file of the source")
                elif not _LITTER.fullmatch(each):
                    yield name

    def for_each_file(self, action: Callable[[str], None]) -> None:
        for name in self.names():
            try:
                action(name)
            except OSError as error:
                if not error.filename:
                    raise
                self._catalog.note(error.filename, error)

    def capture_of(self, name: str, url: str, typed_name: str = "") -> Capture:
        """The file as it is. `typed_name` tells its type, if `name` does not."""
        path = self.root / name
        with path.open("rb") as file:
            head, status = file.read(media.SNIFFED), os.fstat(file.fileno())
        headers = {"content-type": type_of(typed_name or name, head)}
        return Capture(url, OK, headers, status.st_mtime, Body(status.st_size, str(path)))

    def text_of(self, capture: Capture) -> bytes:
        """The body, if its links may have been converted. Else nothing."""
        if capture.headers["content-type"] not in CONVERTED or capture.body.size > limits.PARSED_SIZE:
            return b""
        return Path(capture.body.file).read_bytes()

    def pieced_together(self, capture: Capture, data: bytes) -> Capture:
        """`capture` with a body that is near to what the server sent, but may not be the same."""
        return capture._replace(headers=capture.headers | {"etag": PIECED_TOGETHER}, body=self._catalog.keep([data]))
