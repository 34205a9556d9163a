"""Where each link of a document should lead, and how that is written."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol
from urllib.parse import quote, unquote

from w3mirpy import limits
from w3mirpy.config.settings import Settings
from w3mirpy.fixup import placeholders
from w3mirpy.links import media
from w3mirpy.links.escapes import escaped
from w3mirpy.links.model import Edit, Link, Scan
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Scope

if TYPE_CHECKING:
    from w3mirpy.store.record import Doc
    from w3mirpy.store.store import Store

_MOST_CACHED = 40_000


class Placed(Protocol):
    """A document whose links are being made."""

    @property
    def name(self) -> str: ...

    @property
    def type(self) -> str: ...


class Destination(NamedTuple):
    id: int
    name: str
    fragment: str
    """One that a redirect on the way has set."""
    is_folder: bool
    query: str
    """What a script on a static page may want to read from its address, with its `?`."""


@lru_cache(16384)
def relative(folder: str, name: str) -> str:
    """The reference that leads from a file in `folder` to the file `name`."""
    here, there = folder.split("/") if folder else [], name.split("/")
    shared = 0
    while shared < min(len(here), len(there) - 1) and here[shared] == there[shared]:
        shared += 1
    return "../" * (len(here) - shared) + quote("/".join(there[shared:]))


def quoted_fragment(fragment: str) -> str:
    return fragment and quote(fragment, "#%/?:@!$&'()*+,;=")


def query_for_scripts(url: str, media_type: str) -> str:
    path, mark, query = url.partition("?")
    return mark + query if query and media_type in media.PAGES and media.expected_at(path) in media.PAGES else ""


@lru_cache(16384)
def _leads_to(folder: str, written: str, name: str) -> bool:
    """Whether a reference already opens `name` from disk."""
    if (
        written.startswith("/")
        or written.endswith(("/", "."))
        or any(mark in written for mark in ("?", ":", "\\", "//"))
    ):
        return False
    path = unquote(written, errors="surrogateescape")
    return path.count("/") == written.count("/") and posixpath.normpath(posixpath.join(folder, path)) == name


class Destinations:
    """Finds the copy that a URL leads to, through redirects."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._record, self._scope = store.record, scope
        self._cache: dict[str, Destination | None] = {}

    def of(self, url: str) -> Destination | None:
        if url not in self._cache:
            if len(self._cache) > _MOST_CACHED:
                self._cache.clear()
            doc = self._record.find(urls.identity(self._scope.stripped(url)))
            self._cache[url] = self.behind(doc) if doc else None
        return self._cache[url]

    def behind(self, doc: Doc) -> Destination | None:
        found, fragment = None, ""
        for _ in range(limits.REDIRECTS + 1):
            if doc.hash and doc.name and (doc.guest or self._scope.shows(doc.url, doc.type, doc.roles)):
                found = Destination(
                    doc.id, doc.name, fragment, doc.url.endswith("/"), query_for_scripts(doc.url, doc.type)
                )
            if not doc.target:
                break
            fragment, doc = doc.fragment or fragment, self._record.get(doc.target)
        return found


class Linker:
    def __init__(self, settings: Settings, scope: Scope, find: Callable[[str], Destination | None]) -> None:
        self._settings, self._scope, self._find = settings, scope, find
        self.has_placeholders = settings.placeholders and not settings.absolute_links

    def destination(self, link: Link) -> Destination | None:
        return None if self._settings.absolute_links or not link.role else self._find(link.url)

    def reference(self, doc: Placed, link: Link, scan: Scan) -> str | None:
        """What to write instead of `link.written`, or None if that can stay."""
        to = self.destination(link)
        if not link.written and not self._settings.absolute_links and (not scan.base or (to and to.name == doc.name)):
            return None
        folder = doc.name.rpartition("/")[0]
        if not to:
            if self.has_placeholders and link.role == roles.PAGE and doc.type in placeholders.LINKING_TYPES:
                key = urls.identity(self._scope.stripped(urls.clean(link.url)))
                return relative(folder, placeholders.name_of(key))
            is_absolute = link.written.lower().startswith(urls.SCHEMES) or (not link.role and ":" in link.written)
            return None if is_absolute else link.url
        reference = relative(folder, to.name)
        if self._settings.noindex and to.is_folder and to.name.rpartition("/")[2] == self._settings.index_name:
            reference = reference[: reference.rfind("/") + 1] or "./"
        elif not to.fragment and (reference == link.written or _leads_to(folder, link.written, to.name)):
            return None
        return reference + to.query + to.fragment

    def edits(self, doc: Placed, scan: Scan, links: list[Link]) -> list[Edit]:
        edits: list[Edit] = []
        for link in links:
            if link.use == "text":
                continue
            reference = self.reference(doc, link, scan)
            if link.edits and link.use != "sprite" and self.destination(link):
                edits += link.edits
            if reference is None:
                continue
            starts, has_fragment = link.spans[::2], "#" in reference
            text = escaped(reference if has_fragment else reference + quoted_fragment(link.fragment), link.syntax)
            ends = link.spans[1::2] if has_fragment else [start + link.size for start in starts]
            edits += [(start, end, text) for start, end in zip(starts, ends, strict=True)]
        return edits
