"""Takes a mirror of w3mir 1.0.10 into the record, in place. No file is changed here."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from w3mirpy.config.settings import Settings
from w3mirpy.events import Observer
from w3mirpy.links import media
from w3mirpy.reading import Reader
from w3mirpy.scope import roles, urls
from w3mirpy.store.database import RECORD, STATE, is_old_mirror
from w3mirpy.store.names import Claims
from w3mirpy.store.objects import file_digest
from w3mirpy.store.record import Doc
from w3mirpy.store.store import OLD_STATE, Store
from w3mirpy.text import counted

_SIGNATURE = re.compile(rb'\sW3MIR-?[A-Z]+="|<!DOCTYPE +HTML PUBLIC "html\.dtd">')
_HEAD = 1 << 16


def adopt(store: Store, settings: Settings, observer: Observer) -> None:
    """The old program rewrote its state on every run, so that may not name every file. Links and markers do."""
    state, beside = store.state / OLD_STATE, settings.config_file and settings.config_file.parent
    if beside and beside != store.root and is_old_mirror(beside):
        state.mkdir(exist_ok=True)
        for name in (".redirs", RECORD):
            with contextlib.suppress(FileNotFoundError):
                shutil.move(beside / name, state / name[1:])
    with contextlib.closing(Reader(settings)) as reader:
        adoption = _Adoption(store, settings, reader)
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
        store.db.set("applied", "adopted")
    observer.notice(f"adopted {counted(adoption.count, 'file')} of w3mir 1.0.10; its state is in {STATE}/{OLD_STATE}/")


def _pairs(path: Path, arrow: bytes) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            left, found, right = line.rstrip(b"\r\n").partition(arrow)
            if found:
                yield quote(left, bytes(range(128))), quote(right, bytes(range(128)))


class _Adoption:
    def __init__(self, store: Store, settings: Settings, reader: Reader) -> None:
        self._store, self._record, self._settings, self._reader = store, store.record, settings, reader
        self._scope, self._root = settings.scope, store.root.resolve()
        self._claims = Claims(store, settings, settings.scope)
        self._unread: list[int] = []
        self.count = 0

    def _doc(self, written: str) -> Doc | None:
        try:
            url = self._scope.stripped(urls.clean(urls.absolute(written)))
        except ValueError:
            return None
        return self._record.get(self._record.id_of(urls.identity(url), url)) if url.startswith(urls.SCHEMES) else None

    def redirect(self, source: str, target: str) -> None:
        doc, to = self._doc(source), self._doc(target)
        if doc and to and doc.id != to.id:
            self._record.update(doc.id, status=301, target=to.id, fragment=target[len(target.partition("#")[0]) :])

    def _old_name(self, url: str) -> str:
        """Where the old program put `url`, if a plain file is there."""
        if not (area := self._scope.area_of(url)):
            return ""
        rest = urls.split(self._scope.rewritten(url))[2].split("/", urls.split(area.prefix)[2].count("/"))[-1]
        rest = os.fsdecode(unquote_to_bytes(rest.partition(";")[0]))
        rest = rest.lower() if self._settings.lowercase else rest
        rest += self._settings.index_name * (not rest or rest.endswith("/"))
        name = f"{area.directory}/{rest}" if area.directory else rest
        if {"", ".", "..", ".git", STATE, RECORD} & set(name.split("/")) or "\0" in name:
            return ""
        path = self._root / name
        return name if os.path.isfile(path) and path.resolve() == path else ""

    def take(self, url: str, role: int = 0) -> None:
        doc = self._doc(url)
        if not doc or doc.hash or doc.target or not (name := self._old_name(doc.url)):
            return
        path, tree = self._root / name, self._store.tree
        with open(path, "rb") as file:
            head, status = file.read(_HEAD), os.fstat(file.fileno())
        kind = media.HTML if _SIGNATURE.search(head) else media.by_extension(name) or media.decide("", doc.url, head)
        is_start = any(start.url == doc.url for start in self._settings.starts)
        role = role or (roles.PAGE if kind in media.PAGES else roles.REQUISITE)
        doc = doc._replace(hash=file_digest(str(path)), type=kind)
        # The record holds names as UTF-8. A file with another name stays, and its copy gets a new one.
        is_nameable = not re.search("[\ud800-\udfff]", name)
        shared = tree.get(name) if is_nameable else None
        if is_nameable and not shared and not self._claims.keep(doc.id, name):
            return
        version = {
            "status": 200,
            "hash": doc.hash,
            "size": status.st_size,
            "type": kind,
            "fetched": int(status.st_mtime),
        }
        marks = {"roles": role | roles.START * is_start, "found": kind in media.PAGES, "adopted": 1, "dirty": 1}
        self._record.update(doc.id, modified=formatdate(status.st_mtime, usegmt=True), **version, **marks)
        if is_nameable:
            self._record.update(doc.id, name=name, wanted=self._claims.wanted(doc), twin=shared.source if shared else 0)
            if not shared:
                tree.enter(name, doc.hash, doc.id, doc.hash)
        else:
            self._store.objects.put_file(doc.hash, str(path))
            self._claims.give(doc)
        self.count += not shared
        self._unread.append(doc.id)

    def follow_links(self) -> None:
        while self._unread:
            doc = self._record.get(self._unread.pop())
            self._reader.refresh(self._store, doc, self._scope)
            for target, role in self._record.links(doc.id):
                linked = self._record.get(target)
                if role & (roles.PAGE | roles.REQUISITE) and not linked.hash:
                    self.take((self._record.get(linked.target) if linked.target else linked).url, role)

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
                        is_index = path.name == self._settings.index_name
                        yield area.prefix + quote(os.fsencode(rest.removesuffix(path.name * is_index)))

    @staticmethod
    def _is_marked(path: Path) -> bool:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return bool(_SIGNATURE.search(file.read(_HEAD)))
        return False
