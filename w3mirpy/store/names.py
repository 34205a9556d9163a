"""Who holds which local name. The first to claim one keeps it."""

import itertools
import os

from w3mirpy.config.settings import Settings
from w3mirpy.config.source import DEFAULT_NAMES
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.naming import EXTERNAL, OURS, Naming, decoded, fold, tag
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.store.tree import ORPHAN

_FOLDER = 0
_RESERVED = -1


class Claims:
    def __init__(self, store: Store, settings: Settings, scope: Scope) -> None:
        self._store, self._db, self._settings = store, store.db, settings
        self.naming = Naming(settings, scope)
        named = (settings.config_file, *settings.named_files)
        own = [path.relative_to(store.root).as_posix() for path in named if path and path.is_relative_to(store.root)]
        self._reserved = {fold(name) for name in (*DEFAULT_NAMES, *own)}
        # A file cannot take the name of a folder that is ours, or that holds one of those files.
        self._reserved_folders = {EXTERNAL, OURS} | {
            name[:end] for name in self._reserved for end, character in enumerate(name) if character == "/"
        }
        self._folders = {"": ""}
        ignores_case = os.path.exists(store.root / store.state.name.upper())
        self._fold = fold if ignores_case else self.naming.fold

    def wanted(self, doc: Doc) -> str:
        return self.naming.wanted(doc.url, doc.type, doc.filename)

    def _holder(self, path: str) -> tuple[str, int] | None:
        if fold(path) in self._reserved:
            return path, _RESERVED
        row = self._db.run("SELECT path, doc FROM names WHERE fold = ?", (self._fold(path),)).fetchone()
        return (row[0], row[1]) if row else None

    def holder(self, path: str) -> Doc | None:
        holder = self._holder(path)
        return self._store.record.get(holder[1]) if holder and holder[1] > 0 else None

    def _enter(self, path: str, doc_id: int) -> None:
        self._db.run("INSERT OR REPLACE INTO names VALUES (?, ?, ?)", (self._fold(path), path, doc_id))

    def _folder(self, wanted: str) -> str:
        """The folder that stands for `wanted`, with a final slash. Those that differ only in case are one."""
        if wanted in self._folders:
            return self._folders[wanted]
        above, _, segment = wanted.rpartition("/")
        above = self._folder(above)
        for attempt in itertools.count():
            path = above + (self.naming.clean(segment, tag(f"{attempt}", 2)) if attempt else segment)
            holder = self._holder(path)
            if not holder:
                self._enter(path, _FOLDER)
            if not holder or holder[1] == _FOLDER:
                break
        if len(self._folders) > 20_000:
            self._folders = {"": ""}
        self._folders[wanted] = (holder[0] if holder else path) + "/"
        return self._folders[wanted]

    def claim(self, doc: Doc, wanted: str, preferred: str = "") -> tuple[str, int]:
        """A name for `doc`, and the twin whose file that is, if any. The caller records them."""
        folder, _, name = (preferred or wanted).rpartition("/")
        folder, candidates = self._folder(folder), [name]
        if "?" in doc.url and doc.type in (media.CSS, media.SCRIPT):
            candidates.append(self.naming.wanted(doc.url, doc.type, with_query=True).rpartition("/")[2])
        tagged = (self.naming.clean(name, tag(f"{doc.key} {attempt}")) for attempt in itertools.count())
        for candidate in itertools.chain(candidates, tagged):
            path = folder + candidate
            holder = self._holder(path)
            if not holder and fold(path) not in self._reserved_folders:
                self._enter(path, doc.id)
                return path, 0
            if holder and holder[1] > 0:
                other = self._store.record.get(holder[1])
                if other.hash == doc.hash and self.is_same_place(other, doc._replace(wanted=wanted)):
                    return other.name, other.id
        raise AssertionError("the candidates never end")

    def _spot(self, doc: Doc) -> str:
        """Equal for the spellings of one place, and not for places whose names are equal only once cleaned."""
        scope, settings = self.naming.scope, self._settings
        key, area = urls.identity(scope.rewritten(doc.url)), scope.area_of(doc.url)
        spot = decoded(key[len(area.key) :] if area else key)
        spot = spot.partition("?")[0] if doc.type in (media.CSS, media.SCRIPT) else spot
        spot = spot.removesuffix(settings.index_name).removesuffix(".html")
        spot = (urls.split(urls.folder(area.declared))[2] if area and not scope.rewrites else "") + spot
        return spot.lower() if settings.lowercase else spot

    def is_same_place(self, one: Doc, other: Doc) -> bool:
        return (one.wanted, one.type) == (other.wanted, other.type) and self._spot(one) == self._spot(other)

    def give_up_reserved(self) -> None:
        """Leaves to the user a mirrored file that the config has come to name."""
        for name in self._reserved:
            while doc_id := self._db.value("SELECT doc FROM names WHERE fold = ? AND doc > 0", name):
                doc = self._store.record.get(doc_id)
                self._store.keep_original(doc)
                self.release(doc)
                self._db.run("DELETE FROM files WHERE path = ?", (doc.name,))
                if doc.hash:
                    self.give(doc)

    def keep(self, doc_id: int, path: str) -> bool:
        """Enters the name that a file already has, portable or not. False if that name is reserved."""
        holder = self._holder(path)
        if holder and holder[1] == _RESERVED:
            return False
        self._folder(path.rpartition("/")[0])
        if not holder:
            self._enter(path, doc_id)
        return True

    def give(self, doc: Doc, preferred: str = "") -> None:
        """Names a document that has a copy but no name."""
        wanted = self.wanted(doc)
        name, twin = self.claim(doc, wanted, preferred)
        self._store.record.update(doc.id, name=name, wanted=wanted, twin=twin, dirty=1, moved=1)

    def hand_over(self, doc: Doc, heir_id: int) -> None:
        """Passes the name and the file of `doc` on to another document."""
        record = self._store.record
        record.update(heir_id, name=doc.name, wanted=doc.wanted, twin=doc.twin, dirty=1, moved=1)
        record.update(doc.id, name="", twin=0, moved=1)
        if not doc.twin:
            self._enter(doc.name, heir_id)
            self._store.tree.assign(doc.name, heir_id)
            self._db.run("UPDATE urls SET twin = ?1 WHERE twin AND twin = ?2 AND id != ?1", (heir_id, doc.id))

    def release(self, doc: Doc) -> None:
        """Takes its name from `doc`. Its file passes to a twin, or else goes at the next fix."""
        if not doc.name:
            return
        if not doc.twin and (twin := self._db.value("SELECT id FROM urls WHERE twin AND twin = ?", doc.id)):
            self.hand_over(doc, twin)
            return
        self._store.record.update(doc.id, name="", twin=0, moved=1)
        if doc.twin:
            return
        self._store.tree.assign(doc.name, ORPHAN)
        path = self._fold(doc.name)
        self._db.run("DELETE FROM names WHERE doc = ? AND fold = ?", (doc.id, path))
        while (path := path.rpartition("/")[0]) and not self._db.value(
            "SELECT 1 FROM names WHERE fold > ? AND fold < ?", path + "/", path + "0"
        ):
            self._db.run("DELETE FROM names WHERE fold = ?", (path,))
            self._folders = {"": ""}

    def rebuild(self) -> None:
        """Files every name again, as which names count as equal may have changed."""
        self._db.run("DELETE FROM names")
        self._folders = {"": ""}
        clashes = []
        for doc in self._store.record.where("name != '' AND NOT twin"):
            folder = doc.name.rpartition("/")[0]
            fits = self._folder(folder) == (folder and folder + "/") and not self._holder(doc.name)
            if fits or doc.adopted or not self._store.keep_original(doc):
                if fits:
                    self._enter(doc.name, doc.id)
            else:
                clashes.append(doc.id)
        for doc_id in clashes:
            self._store.tree.assign((doc := self._store.record.get(doc_id)).name, ORPHAN)
            self._db.run("UPDATE urls SET name = '', twin = 0 WHERE id = ?1 OR (twin AND twin = ?1)", (doc.id,))
