"""What a source holds, by URL, whichever tool wrote it."""

import contextlib
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from w3mirpy.base import limits
from w3mirpy.base.stop import Stop
from w3mirpy.links import media
from w3mirpy.net.client import location_of
from w3mirpy.net.reply import RedirectError, Reply
from w3mirpy.scope import urls
from w3mirpy.store.model import MISSING_STATUSES, OK
from w3mirpy.store.scratch import ScratchMap

CHUNK = 1 << 16
_MOST_PROBLEMS = 1000
_KEPT_HEADERS = frozenset(
    "content-type content-encoding content-disposition etag last-modified location link refresh x-robots-tag".split()
)


class Body(NamedTuple):
    """A whole file of the source, or else a stretch of the catalog's own temporary file."""

    size: int = 0
    file: str = ""
    offset: int = 0


class Capture(NamedTuple):
    """One reply, as another tool saved it."""

    url: str
    status: int
    headers: dict[str, str]
    """By lower-case name."""
    time: float
    """When it was saved, in seconds since 1970."""
    body: Body = Body()

    @property
    def is_page(self) -> bool:
        return self.status == OK and media.declared(self.headers.get("content-type", ""))[0] in media.PAGES

    @property
    def target(self) -> str:
        """Where it redirects to, if anywhere."""
        reply = Reply(self.url, self.status, list(self.headers.items()))
        with contextlib.suppress(RedirectError):
            if reply.is_redirect and (target := location_of(reply)).startswith(urls.SCHEMES):
                return urls.clean(target)
        return ""


def web_address(text: str) -> str:
    """`text` as a URL to record. Empty if it is no address that could be mirrored."""
    with contextlib.suppress(ValueError):
        if (url := urls.absolute(text)).startswith(urls.SCHEMES):
            return urls.clean(url)
    return ""


def _as_file_name(url: str) -> str:
    """What is left of a URL in the name of its file."""
    path, mark, query = unquote(urls.identity(url), errors="surrogateescape").partition("?")
    return path + ("index.html" if path.endswith("/") else "") + mark + query


class Catalog:
    """It is filled by one thread, and may then be read by many."""

    def __init__(self, scratch_folder: Path, stop: Stop) -> None:
        self._stop, self._lock, self._stack = stop, threading.Lock(), contextlib.ExitStack()
        self._spool = self._stack.enter_context(tempfile.TemporaryFile(dir=scratch_folder))  # noqa: SIM115
        self._captures: ScratchMap[Capture] = self.scratch_map()
        self._by_file_name: ScratchMap[str] = self.scratch_map()
        self._asked_as: ScratchMap[str] = self.scratch_map()
        self._problems: list[str] = []
        self._unlisted_problems = 0

    def scratch_map(self) -> ScratchMap[Any]:
        """A new map, which is closed with the catalog."""
        return self._stack.enter_context(contextlib.closing(ScratchMap()))

    def close(self) -> None:
        self._stack.close()

    def keep(self, chunks: Iterable[bytes]) -> Body:
        """Holds a body that is no file of its own."""
        offset = self._spool.seek(0, 2)
        for chunk in chunks:
            self._stop.check()
            self._spool.write(chunk)
        return Body(self._spool.tell() - offset, offset=offset)

    def read(self, body: Body) -> Iterator[bytes]:
        """Raises OSError."""
        if body.file:
            with open(body.file, "rb") as file:
                yield from iter(lambda: file.read(CHUNK), b"")
            return
        for done in range(0, body.size, CHUNK):
            with self._lock:
                self._spool.seek(body.offset + done)
                chunk = self._spool.read(min(CHUNK, body.size - done))
            yield chunk

    def add(self, capture: Capture, *, is_from_folder: bool = False) -> None:
        """Of several captures of a URL, the last document counts, and else the last redirect or 404."""
        self._stop.check()
        key, target = urls.identity(capture.url), capture.target
        leads_on = target and urls.identity(target) != key
        if not (capture.status in (OK, *MISSING_STATUSES) or leads_on):
            return
        known = self._captures.get(key)
        if known and (known.status == OK, known.time) > (capture.status == OK, capture.time):
            return
        headers = {name: value for name, value in capture.headers.items() if name in _KEPT_HEADERS}
        self._captures[key] = capture._replace(headers=headers)
        if is_from_folder:
            self._by_file_name[_as_file_name(capture.url)] = key

    def get(self, url: str) -> Capture | None:
        return self._captures.get(urls.identity(url))

    def find(self, url: str) -> Capture | None:
        """As `get`. A file in a folder stands for every URL that would get its name."""
        if capture := self.get(url):
            return capture
        name = _as_file_name(url)
        if key := self._by_file_name.get(name + "/index.html"):
            index = self._captures.get(key)
            return index and Capture(url, 301, {"location": index.url}, index.time)
        spellings = (name, name + ".html", name + ".css", name.removesuffix(".html") if "?" in name else name)
        return next((self._captures.get(key) for key in map(self._by_file_name.get, spellings) if key), None)

    def answer(self, url: str) -> Capture | None:
        """As `find`, for a request."""
        if capture := self.find(url):
            self._asked_as[urls.identity(capture.url)] = url
        return capture

    def end_of(self, capture: Capture) -> Capture:
        """The last capture that its redirects lead to."""
        for _ in range(limits.REDIRECTS):
            target = capture.target
            following = self.get(target) if target else None
            if not following:
                break
            capture = following
        return capture

    def __iter__(self) -> Iterator[Capture]:
        return self._captures.values()

    def address_of(self, capture: Capture) -> str:
        """Its URL as a link has spelt it, which is better than what a file's name tells."""
        return self._asked_as.get(urls.identity(capture.url)) or capture.url

    def note(self, place: object, cause: object) -> None:
        """Notes a part of the source that cannot be read."""
        if len(self._problems) < _MOST_PROBLEMS:
            self._problems.append(f"could not read {place}: {getattr(cause, 'strerror', None) or cause}")
        else:
            self._unlisted_problems += 1

    @property
    def problems(self) -> list[str]:
        rest = [f"could not read {self._unlisted_problems:,} more parts"] if self._unlisted_problems else []
        return self._problems + rest
