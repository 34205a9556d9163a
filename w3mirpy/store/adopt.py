"""Takes a mirror of w3mir 1.0.10 into the record, in place. No file is changed here."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote_to_bytes

from w3mirpy.base import platform
from w3mirpy.base.dates import http_date
from w3mirpy.base.events import Observer
from w3mirpy.base.patterns import lazy
from w3mirpy.base.text import counted
from w3mirpy.config.settings import Settings
from w3mirpy.links import media
from w3mirpy.scope import roles, urls
from w3mirpy.store.allocator import NameAllocator
from w3mirpy.store.database import RECORD, STATE, is_old_mirror
from w3mirpy.store.format1.signatures import ADOPTED_SCOPE
from w3mirpy.store.model import OK, Resource, Response
from w3mirpy.store.objects import file_digest
from w3mirpy.store.resources import Claim
from w3mirpy.store.store import OLD_STATE, Store

if TYPE_CHECKING:
    from w3mirpy.store.extractor import LinkExtractor

_SIGNATURE = lazy(rb'\sW3MIR-?[A-Z]+="|<!DOCTYPE +HTML PUBLIC "html\.dtd">')
_HEAD = 1 << 16


def adopt_if_old(store: Store, settings: Settings, observer: Observer) -> None:
    # With a directory on its URL line, the old program kept its state beside the config, not in the mirror.
    is_beside = settings.config_file and not settings.one_off and is_old_mirror(settings.config_file.parent)
    if ((store.state_folder / OLD_STATE).exists() or is_beside) and not store.state.adoption_done:
        _adopt(store, settings, observer)
        store.state.adoption_done = True
        store.commit()


def _adopt(store: Store, settings: Settings, observer: Observer) -> None:
    """The old program rewrote its state on every run, so that may not name every file. Links and markers do."""
    state = store.state_folder / OLD_STATE
    beside = settings.config_file.parent if settings.config_file else None
    if beside and beside != store.root and is_old_mirror(beside):
        import shutil

        state.mkdir(exist_ok=True)
        for name in (".redirs", RECORD):
            with contextlib.suppress(FileNotFoundError):
                shutil.move(beside / name, state / name[1:])
    from w3mirpy.store.extractor import LinkExtractor

    with contextlib.closing(LinkExtractor(settings)) as extractor:
        adoption = _Adoption(store, settings, extractor)
        for source, target in _pairs(state / "redirs", b" -> "):
            adoption.redirect(source, target)
        # URLs that differ only in their query shared a file. The one without a query has the best claim.
        for with_query in (False, True):
            listed = (url for url, _ in _pairs(state / "referers", b" <-"))
            for url in (*(start.url for start in settings.starts), *listed):
                if ("?" in url) == with_query:
                    adoption.take(url)
        adoption.follow_links()
        for url in adoption.marked_pages():
            adoption.take(url)
        adoption.follow_links()
    if adoption.count:
        # As if a pass had been applied, so that a site that has died since cannot replace the mirror.
        store.state.applied_scope = ADOPTED_SCOPE
    observer.notice(f"adopted {counted(adoption.count, 'file')} of w3mir 1.0.10; its state is in {STATE}/{OLD_STATE}/")


def _pairs(path: Path, arrow: bytes) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            left, found, right = line.rstrip(b"\r\n").partition(arrow)
            if found:
                yield quote(left, bytes(range(128))), quote(right, bytes(range(128)))


def _response_for(path: Path, name: str, url: str) -> Response:
    """What the server is taken to have sent for an old file."""
    with open(path, "rb") as file:
        head, status = file.read(_HEAD), os.fstat(file.fileno())
    is_marked = _SIGNATURE.search(head)
    media_type = media.HTML if is_marked else media.by_extension(name) or media.decide("", url, head)
    modified = http_date(status.st_mtime)
    return Response(
        OK, file_digest(str(path)), status.st_size, media_type, modified=modified, fetched=int(status.st_mtime)
    )


class _Adoption:
    def __init__(self, store: Store, settings: Settings, extractor: "LinkExtractor") -> None:
        self._store, self._resources, self._settings, self._extractor = store, store.resources, settings, extractor
        self._scope, self._root = settings.scope, store.root.resolve()
        self._allocator = NameAllocator(store, settings, settings.scope)
        self._unread: list[int] = []
        self.count = 0

    def _resource(self, written: str) -> Resource | None:
        try:
            url = self._scope.stripped(urls.clean(urls.absolute(written)))
        except ValueError:
            return None
        if not url.startswith(urls.SCHEMES):
            return None
        return self._resources.get(self._resources.id_of(urls.identity(url), url))

    def redirect(self, source_url: str, target_url: str) -> None:
        source, target = self._resource(source_url), self._resource(target_url)
        if source and target and source.id != target.id:
            _, mark, fragment = target_url.partition("#")
            self._resources.set_status(source.id, 301, target.id, mark + fragment)

    def _old_name(self, url: str) -> str:
        """Where the old program put `url`, if a plain file is there."""
        if not (area := self._scope.area_of(url)):
            return ""
        rest = urls.split(self._scope.rewritten(url))[2].split("/", urls.split(area.prefix)[2].count("/"))[-1]
        rest = platform.name_from_bytes(unquote_to_bytes(rest.partition(";")[0]))
        rest = rest.lower() if self._settings.lowercase else rest
        if not rest or rest.endswith("/"):
            rest += self._settings.index_name
        name = f"{area.directory}/{rest}" if area.directory else rest
        if {"", ".", "..", ".git", STATE, RECORD} & set(name.split("/")) or "\0" in name:
            return ""
        path = self._root / name
        # Windows would follow a drive or a backslash in the name, and ignores case.
        return (
            name
            if os.path.isfile(path) and path.resolve().as_posix() == posixpath.join(self._root.as_posix(), name)
            else ""
        )

    def take(self, url: str, role: int = 0) -> None:
        """Adopts the file of `url`, if there is one. Without a `role`, its type decides that."""
        resource = self._resource(url)
        if not resource or resource.has_copy or resource.response.target:
            return
        if not (name := self._old_name(resource.url)):
            return
        path, tree = self._root / name, self._store.tree
        resource.response = response = _response_for(path, name, resource.url)
        # The record holds names as UTF-8. A file with another name stays, and its copy gets a new one.
        is_nameable = not re.search("[\ud800-\udfff]", name)
        shared = tree.get(name) if is_nameable else None
        if is_nameable and not shared and not self._allocator.keep(resource.id, name):
            return
        self._enter(resource, role)
        if not is_nameable:
            self._store.objects.put_file(response.hash, str(path))
            self._allocator.give(resource)
        else:
            claim = Claim(name, self._allocator.wanted(resource), shared.source if shared else None)
            self._resources.set_name(resource.id, claim)
            if not shared:
                tree.enter(name, response.hash, resource.id, response.hash)
        if not shared:
            self.count += 1
        self._unread.append(resource.id)

    def _enter(self, resource: Resource, role: int) -> None:
        is_page = resource.response.type in media.PAGES
        if not role:
            role = roles.PAGE if is_page else roles.REQUISITE
        if any(start.url == resource.url for start in self._settings.starts):
            role |= roles.START
        self._resources.replace_copy(resource.id, resource.response, pinned=False, adopted=True)
        self._resources.rediscover(resource.id, role, resource.discovery.depth, resource.discovery.via)
        if is_page:
            self._resources.count_as_found(resource.id)

    def follow_links(self) -> None:
        """Adopts what the adopted files link to, and so on."""
        while self._unread:
            resource = self._resources.get(self._unread.pop())
            self._extractor.refresh(self._store, resource, self._scope)
            for target_id, role in self._store.links.targets(resource.id):
                linked = self._resources.get(target_id)
                if role & (roles.PAGE | roles.REQUISITE) and not linked.has_copy:
                    if linked.response.target:
                        linked = self._resources.get(linked.response.target)
                    self.take(linked.url, role)

    def marked_pages(self) -> Iterator[str]:
        """The URLs of pages that the old program wrote, and that nothing leads to any more."""
        for area in self._scope.areas:
            top = self._root / area.directory
            for folder, folders, names in os.walk(top):
                folders[:] = sorted(name for name in folders if not name.startswith("."))
                for path in (Path(folder, name) for name in sorted(names)):
                    name = os.fsencode(path.relative_to(self._root).as_posix()).decode(errors="replace")
                    if path.is_file() and not self._store.tree.get(name) and self._is_marked(path):
                        rest = path.relative_to(top).as_posix()
                        if path.name == self._settings.index_name:
                            rest = rest.removesuffix(path.name)
                        yield area.prefix + quote(os.fsencode(rest))

    @staticmethod
    def _is_marked(path: Path) -> bool:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return bool(_SIGNATURE.search(file.read(_HEAD)))
        return False
