"""One mirror, as a disc needs to know it. Every path here is a path on the disc."""

from w3mirpy.config.settings import Entry, Settings
from w3mirpy.disc.items import Item
from w3mirpy.disc.search.library import SEARCHABLE
from w3mirpy.disc.search.reading import title_of
from w3mirpy.errors import MirrorError
from w3mirpy.fixup.links import Destinations
from w3mirpy.links import charset, media
from w3mirpy.offline.listing import copy_id
from w3mirpy.offline.view import COPIES
from w3mirpy.reading import scan_of
from w3mirpy.scope import roles
from w3mirpy.store import owner
from w3mirpy.store.record import Doc
from w3mirpy.store.store import Store
from w3mirpy.store.tree import GENERATED, ORPHAN
from w3mirpy.store.whereabouts import Whereabouts

_OF_THIS_MACHINE = ("Cd", "CA-File", "Client-Cert", "Sign-Key", "WARC", "HTTP-Proxy", "Proxy-Options", "Auth-Domain")
_CONFIG_HEAD = "# The config that this copy was made with, without passwords or the paths of its maker's files.\n"


def _is_shareable(entry: Entry, settings: Settings) -> bool:
    return entry.key not in _OF_THIS_MACHINE and (entry.key != "Cookies" or isinstance(settings.cookies, bool))


class Book:
    def __init__(self, store: Store, folder: str) -> None:
        self._store, self.folder = store, folder
        self.config_path = f"{folder}.w3mirrc.txt"
        self.items: list[Item] = []
        self.searchable: dict[str, str] = {}
        """The media type of each file that the search should cover."""
        self.placeholders: set[str] = set()
        self.script_copies: dict[str, str] = {}
        """For a file that scripts read, the one through which `Fixup: offline` lets them."""
        self.copied = 0
        """When its newest file was fetched. Not the last run's time, which moves even if nothing else does."""
        self._take_stock()
        self.paths = [item.path for item in self.items]
        if not ((settings := owner.recorded(store)) and self.items):
            raise MirrorError(f"the mirror in {store.root} holds no files yet; run w3mir there first")
        self.settings = settings
        self._destinations = Destinations(store, Whereabouts(store, settings.scope).with_former)
        self.addresses = list(dict.fromkeys(area.declared for area in settings.scope.areas))
        starts = dict.fromkeys(filter(None, (self.path_of(start.url) for start in settings.starts)))
        titles = {item.path: _title(item) for item in self.items if item.path in starts}
        self.starts = [(path, titles[path]) for path in starts]
        self.title = self.starts[0][1] if self.starts else folder

    def _take_stock(self) -> None:
        store = self._store
        for file in store.tree.files():
            path = f"{self.folder}/{file.path}"
            self.items.append(Item(path, store.tree.location(file.path), file.size, file.hash))
            if file.source == GENERATED:
                if media.by_extension(path) in media.PAGES:
                    self.placeholders.add(path)
                continue
            doc = store.record.get(file.source)
            self.copied = max(self.copied, doc.fetched or file.mtime // 10**9)
            if doc.type in SEARCHABLE and not self._is_noindex(doc):
                self.searchable[path] = doc.type
            if store.tree.get(copy := f"{COPIES}/{copy_id(file.path)}.js"):
                self.script_copies[path] = f"{self.folder}/{copy}"

    def _is_noindex(self, doc: Doc) -> bool:
        scan = scan_of(self._store, doc)
        return not {"noindex", "none"}.isdisjoint((*doc.robots.split(), *(scan.robots if scan else ())))

    def _path(self, name: str) -> str | None:
        file = self._store.tree.get(name)
        return f"{self.folder}/{name}" if file and file.source != ORPHAN else None

    def path_of(self, url: str) -> str | None:
        return self._path(found.name) if (found := self._destinations.of(url)) else None

    def loaded_by(self, path: str) -> list[str]:
        """The files, other than pages, that the scripts in `path` name."""
        record, file = self._store.record, self._store.tree.get(path.partition("/")[2])
        links = record.links(file.source) if file and file.source != GENERATED else []
        found = (self._destinations.behind(record.get(target)) for target, role in links if role & roles.GUESS)
        paths = (self._path(each.name) for each in found if each)
        return [each for each in paths if each and media.by_extension(each) not in media.PAGES]

    def config(self) -> bytes:
        """Made from the record, which holds no secret, and not from the file, whose comments might."""
        entries = (entry for entry in self.settings.entries if _is_shareable(entry, self.settings))
        return "".join([_CONFIG_HEAD, *(f"{entry.key}: {entry.value}\n" for entry in entries)]).encode(errors="replace")


def _title(item: Item) -> str:
    media_type, name = media.by_extension(item.path), item.path.rpartition("/")[2]
    if media_type not in media.PAGES:
        return name
    return title_of(charset.text_of(next(item.blocks()), media_type, "")) or item.path.removesuffix("/index.html")
