"""Reads a folder that wget wrote. It holds no addresses, so they are worked out from the files' names."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from w3mirpy.imports.catalog import Capture, Catalog
from w3mirpy.imports.conversion import unconverted
from w3mirpy.imports.folders import Folder, host_of
from w3mirpy.links import media
from w3mirpy.links.model import Scan, Use
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import roles, urls

_QUERY = re.compile(r"\?|@(?=[\w%.\[\]-]+=)|(?<=\.css)@|(?<=\.js)@|(?<=\.php)@")
"""On Windows the query follows an `@`, which ordinary names have too."""
_ADDED_EXTENSION = re.compile(r"(?i)(?<=\.)(?:php\d?|phtml|aspx?|jsp|cgi|cfm|pl|do)\.html$")
_ESCAPED_IN_NAMES = re.compile(r"(?i)%25(?=2F|5C|7C|3[ACEF]|2[2A]|[01][0-9A-F])")
_LINK = re.compile(rb"""(?i)\b(?:href|src|srcset)=(?:"[^"]*"|'[^']*')""")
_BACKUP = "orig"


def _is_as_served(scan: Scan) -> bool:
    """Whether a page has a link of a form that conversion leaves none of."""
    written = (link.written for link in scan.links if link.role == roles.PAGE and link.use is not Use.TEXT)
    return any(each.startswith(("/", "?")) or (each.endswith("/") and ":" not in each) for each in written)


class WgetReader:
    def __init__(self, source: Path, start: str, catalog: Catalog) -> None:
        self._folder, self._catalog = Folder(source, start, catalog), catalog
        self._url_of = lru_cache(4096)(self._url_from_name)
        self._has_backups = any(path.is_file() for path in source.rglob("*.htm*.orig"))
        # A server's date has whole seconds. Conversion leaves the time at which it ran.
        self._has_lost_dates = any(os.lstat(path).st_mtime % 1 for path in source.rglob("*.htm*"))

    def read(self) -> None:
        self._folder.for_each_file(self._add)

    def _backup_of(self, name: str) -> str:
        """What `-K` kept. If `-E` has added an extension, the last four characters make way for `orig`."""
        backups = [f"{name}.{_BACKUP}", *([name[:-4] + _BACKUP] if name.endswith((".html", ".css")) else [])]
        return next(filter(self._folder.is_file, backups), "")

    def _is_backup(self, name: str) -> bool:
        stem = name.removesuffix(_BACKUP)
        converted = (stem.removesuffix("."), stem + "html", stem + ".css") if stem != name else ()
        return any(self._folder.is_file(each) and self._backup_of(each) == name for each in converted)

    def _repeats_index(self, name: str) -> bool:
        """Whether `docs.html` is `docs/index.html` but for its links, as `-E` makes it of a redirect from `docs`."""
        twins = name, name.removesuffix(".html") + "/index.html"
        if not name.endswith(".html") or not all(map(self._folder.is_file, twins)):
            return False
        one, other = (_LINK.sub(b"", self._folder.text_of(self._folder.capture_of(each, ""))) for each in twins)
        return one == other

    def _url_from_name(self, name: str) -> str:
        folder, slash, file = name.rpartition("/")
        has_query = _QUERY.search(file)
        is_backed_up_without = self._backup_of(name) not in ("", f"{name}.{_BACKUP}")
        is_extended = is_backed_up_without or self._repeats_index(name)
        if is_extended or _ADDED_EXTENSION.search(file) or (has_query and file.endswith((".html", ".css"))):
            file = file.rpartition(".")[0]
        if not has_query:
            return _ESCAPED_IN_NAMES.sub("%", self._folder.url_of(folder + slash + file))
        file, query = _QUERY.split(file, maxsplit=1)
        query = quote(os.fsencode(re.sub("(?i)%2F", "/", query)), "/?%!$&()*+,;=:@[]|")
        return self._folder.url_of(folder + slash + file, "?" + query)

    def _url_of_link(self, name: str, query: str) -> str:
        """A link may also lead to the folder of a host that lies beside the source."""
        if "%25" in query or (query and name.endswith("index.html")):
            # Without -E the question mark of a name is not escaped, so other such links are right as they stand.
            name, query = name + unquote(query, errors="surrogateescape"), ""
        is_beside = host_of(name.partition("/")[0]) and os.path.isfile(self._folder.root / name)
        return self._url_of(name) if not query and (is_beside or self._folder.is_file(name)) else ""

    def _add(self, name: str) -> None:
        if self._is_backup(name) or not (url := self._url_of(name)):
            return
        capture = self._folder.capture_of(name, url, name if name.endswith((".html", ".css")) else urls.split(url)[2])
        backup = self._backup_of(name)
        if self._is_index_of_folder(name, capture):
            self._catalog.add(Capture(url, 301, {"location": url + "/"}, capture.time))
            if self._folder.is_file(name.removesuffix(".html") + "/index.html"):
                return
            capture = capture._replace(url=url + "/")
        restored = self._restored(name, capture) if backup or not self._has_backups else capture
        if backup:
            original = self._folder.capture_of(backup, capture.url)._replace(headers=capture.headers)
            restored = original if self._leads_to_the_same(original, restored) else restored
        self._catalog.add(restored, is_from_folder=True)

    def _is_index_of_folder(self, name: str, capture: Capture) -> bool:
        """wget saves the page that `docs` redirects to under the name that it asked for."""
        is_bare = not capture.url.endswith((".html", "/")) and "?" not in capture.url
        return capture.is_page and is_bare and (self._folder.root / name.removesuffix(".html")).is_dir()

    def _restored(self, name: str, capture: Capture) -> Capture:
        data = self._folder.text_of(capture)
        scan = scan_text(data, capture.url, capture.headers["content-type"] or media.HTML)
        if _is_as_served(scan):
            return capture
        restored = unconverted(data, scan, name, capture.url, self._url_of_link)
        is_in_doubt = restored != data or (data and self._has_lost_dates)
        return self._folder.pieced_together(capture, restored) if is_in_doubt else capture

    def _leads_to_the_same(self, original: Capture, restored: Capture) -> bool:
        """If the page was reached through a redirect, the links of its original are relative to an unknown address."""
        if not self._folder.text_of(original):
            return True
        before, after = self._folders_linked_by(original), self._folders_linked_by(restored)
        return 2 * len(before & after) > len(after) or not after

    def _folders_linked_by(self, capture: Capture) -> set[str]:
        scan = scan_text(b"".join(self._catalog.read(capture.body)), capture.url, capture.headers["content-type"])
        host = urls.split(capture.url)[1]
        linked = (link.url for link in scan.links if link.role and link.written and link.use is not Use.TEXT)
        return {urls.identity(urls.folder(url)) for url in linked if urls.split(url)[1] == host}
