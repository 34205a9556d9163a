"""Where each link of a document should lead, and how that is written."""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from w3mirpy.base.caches import BoundedDict
from w3mirpy.config.settings import Settings
from w3mirpy.fixup import placeholders
from w3mirpy.links import media
from w3mirpy.links.model import Edit, Link, Scan, Use
from w3mirpy.links.rewriting import replacing
from w3mirpy.scope import roles, urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.model import Resource
from w3mirpy.store.redirects import redirect_chain
from w3mirpy.store.store import Store


class LinkingFile(NamedTuple):
    """The file whose links are being made."""

    name: str
    type: str


class Destination(NamedTuple):
    """The copy that a link leads to."""

    id: int
    """Its resource. 0 for a copy that is only expected to come."""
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


def _is_unambiguous(link: Link, scan: Scan) -> bool:
    """Letters in an older encoding, which may have been a guess, could be read as others."""
    return link.written.isascii() or scan.codec.startswith("utf")


class Destinations:
    """Finds the copy that a URL leads to, through redirects."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope
        self._cache = BoundedDict[str, Destination | None](40_000)

    def of(self, url: str) -> Destination | None:
        if url not in self._cache:
            resource = self._store.resources.copy_or_redirect_at(self._scope.stripped(url))
            self._cache[url] = self.behind(resource) if resource else None
        return self._cache[url]

    def behind(self, resource: Resource) -> Destination | None:
        """The last copy along the redirects from `resource` that links may lead to."""
        found, fragment = None, ""
        for step in redirect_chain(self._store, resource):
            url, media_type, copy = step.url, step.response.type, step.copy
            is_shown = copy.name and (copy.pinned or self._scope.shows(url, media_type, step.discovery.roles))
            if step.has_copy and is_shown:
                found = Destination(step.id, copy.name, fragment, url.endswith("/"), query_for_scripts(url, media_type))
            fragment = step.response.fragment or fragment
        return found


class Linker:
    """The mirror's policy for links: relative to a copy where there is one, and else the absolute address."""

    def __init__(self, settings: Settings, scope: Scope, find: Callable[[str], Destination | None]) -> None:
        self._settings, self._scope, self._find = settings, scope, find
        self.has_placeholders = settings.placeholders and not settings.absolute_links

    def destination(self, link: Link) -> Destination | None:
        return None if self._settings.absolute_links or not link.role else self._find(link.url)

    def reference(self, file: LinkingFile, link: Link, scan: Scan) -> str | None:
        """What to write instead of `link.written`, or None if that can stay."""
        to = self.destination(link)
        if not link.written and not self._settings.absolute_links and (not scan.base or (to and to.name == file.name)):
            return None
        folder = file.name.rpartition("/")[0]
        if not to:
            if self.has_placeholders and link.role == roles.PAGE and file.type in placeholders.LINKING_TYPES:
                key = urls.identity(self._scope.stripped(urls.clean(link.url)))
                return relative(folder, placeholders.name_of(key))
            is_absolute = link.written.lower().startswith(urls.SCHEMES) or (not link.role and ":" in link.written)
            return None if is_absolute else link.url
        reference = relative(folder, to.name)
        if self._settings.noindex and to.is_folder and to.name.rpartition("/")[2] == self._settings.index_name:
            reference = reference[: reference.rfind("/") + 1] or "./"
        elif (
            not to.fragment
            and _is_unambiguous(link, scan)
            and (reference == link.written or _leads_to(folder, link.written, to.name))
        ):
            return None
        return reference + to.query + to.fragment

    def edits(self, file: LinkingFile, scan: Scan, links: list[Link]) -> list[Edit]:
        edits: list[Edit] = []
        for link in links:
            if link.use is Use.TEXT:
                continue
            reference = self.reference(file, link, scan)
            if link.edits and link.use is not Use.SPRITE and self.destination(link):
                edits += link.edits
            if reference is not None:
                edits += replacing(link, reference)
        return edits
