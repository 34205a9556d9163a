"""One mirror, as a disc or an export needs to know it. Every path here is a path on the disc."""

from collections import Counter
from collections.abc import Sequence

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.config.settings import Entry, Settings
from w3mirpy.fixup.offline.listing import copy_path
from w3mirpy.links import media
from w3mirpy.outputs.disc import names
from w3mirpy.outputs.disc.files import DiscFile
from w3mirpy.outputs.reader import ConfiguredMirror, warn_if_made_under_login
from w3mirpy.outputs.text.extraction import READABLE, TextSource
from w3mirpy.outputs.text.page import title_in
from w3mirpy.outputs.text.sources import source_of
from w3mirpy.scope import roles
from w3mirpy.store.model import Resource

_OF_THIS_MACHINE = ("Cd", "CA-File", "Client-Cert", "Sign-Key", "WARC", "HTTP-Proxy", "Proxy-Options", "Auth-Domain")
_CONFIG_HEAD = "# The config that this copy was made with, without passwords or the paths of its maker's files.\n"


def _is_shareable(entry: Entry, settings: Settings) -> bool:
    if entry.is_of_preset:
        return False
    return entry.key not in _OF_THIS_MACHINE and (entry.key != "Cookies" or isinstance(settings.cookies, bool))


class DiscMirror:
    """A mirror that goes into `folder` on the disc. Raises MirrorError if it has no files."""

    def __init__(self, mirror: ConfiguredMirror, folder: str) -> None:
        self.reader, self.config = reader, config = mirror
        self.folder = folder
        self.config_path = f"{folder}.w3mirrc.txt"
        self.files: list[DiscFile] = []
        self.searchable: set[str] = set()
        """The files that the search should cover."""
        self.placeholders: set[str] = set()
        """The pages that stand in for what is not in the mirror."""
        self.script_copies: dict[str, str] = {}
        """For a file that scripts read, the one through which `Fixup: offline` lets them."""
        self.copied = 0
        """When its newest file was fetched. Not the last run's time, which moves even if nothing else does."""
        self._take_stock()
        self.paths = [file.path for file in self.files]
        if not self.files:
            raise MirrorError(f"the mirror in {reader.root} holds no files yet; run w3mir there first")
        self.settings = settings = reader.settings
        self.addresses = list(dict.fromkeys(area.declared for area in settings.scope.areas))
        starts = dict.fromkeys(filter(None, (self.path_of(start.url) for start in settings.starts)))
        titles = {file.path: _title(file) for file in self.files if file.path in starts}
        self.starts = [(path, titles[path]) for path in starts]
        """The path and the title of each start page."""
        self.title = config.title or (self.starts[0][1] if self.starts else folder)
        pages = (path for path in self.paths if path in self.searchable and media.by_extension(path) in media.PAGES)
        self.main_path = next(iter(starts), None) or next(pages, self.paths[0])
        """The file to open first."""

    def _take_stock(self) -> None:
        reader = self.reader
        for file in reader.files():
            path = f"{self.folder}/{file.path}"
            self.files.append(DiscFile(path, reader.location(file), file.size, file.hash))
            resource = reader.shown_by(file)
            if not resource:
                if media.by_extension(path) in media.PAGES:
                    self.placeholders.add(path)
                continue
            self.copied = max(self.copied, resource.response.fetched or file.mtime // 10**9)
            if resource.response.type in READABLE and not self._is_noindex(resource):
                self.searchable.add(path)
            if script_copy := self._path(copy_path(file.path)):
                self.script_copies[path] = script_copy

    def _is_noindex(self, resource: Resource) -> bool:
        if not self.reader.settings.scope.preset.obeys_robots_tags_at(resource.url):
            return False
        words = resource.response.robots.split() + self.reader.store.links.robots_words(resource.id)
        return "noindex" in words or "none" in words

    def _path(self, name: str) -> str | None:
        return f"{self.folder}/{name}" if self.reader.file(name) else None

    def path_of(self, url: str) -> str | None:
        """Returns the path of the copy that `url` leads to, if this mirror has one."""
        found = self.reader.destination_of(url)
        return self._path(found.name) if found else None

    def fetched(self, resource: Resource) -> int:
        """Returns when the resource was fetched. The record lacks that for a redirect, and for an adopted file."""
        return resource.response.fetched or self.copied

    def resource_at(self, path: str) -> Resource | None:
        """Returns the resource that the file at `path` shows, or None if that is a generated one."""
        file = self.reader.file(path.partition("/")[2])
        return self.reader.shown_by(file) if file else None

    def text_source(self, path: str) -> TextSource:
        """Returns what it takes to read the text of a searchable file."""
        resource = self.resource_at(path)
        assert resource
        return source_of(self.reader, resource)

    def loaded_by(self, path: str) -> list[str]:
        """Returns the files, other than pages, that the scripts in `path` name or asked for in the browser."""
        reader, resource = self.reader, self.resource_at(path)
        if not resource:
            return []
        wanted = roles.GUESS | roles.FOR_BROWSER | roles.SCRIPTED
        named = (reader.resource(target) for target, role in reader.links(resource) if role & wanted)
        paths = (self._path(each.name) for each in map(reader.destination_behind, named) if each)
        return [each for each in paths if each and media.by_extension(each) not in media.PAGES]

    def shipped_config(self) -> bytes:
        """Returns the config to ship.

        It is made from the record, which holds no secret, and not from the file, whose comments might.
        """
        entries = (entry for entry in self.settings.entries if _is_shareable(entry, self.settings))
        return "".join([_CONFIG_HEAD, *(f"{entry.key}: {entry.value}\n" for entry in entries)]).encode(errors="replace")


def _title(file: DiscFile) -> str:
    media_type, name = media.by_extension(file.path), file.path.rpartition("/")[2]
    if media_type not in media.PAGES:
        return name
    return title_in(next(file.blocks()), media_type, "") or file.path.removesuffix("/index.html")


def disc_mirrors(mirrors: Sequence[ConfiguredMirror], observer: Observer) -> list[DiscMirror]:
    """Gives each mirror a folder and a title of its own. Raises MirrorError if one lacks files."""
    folders = names.folder_names(each.reader.root.resolve() for each in mirrors)
    made = list(map(DiscMirror, mirrors, folders))
    for mirror in made:
        reader = mirror.reader
        for file in mirror.files:
            file.check_size()
        if not reader.is_fixed():
            observer.warning(f"the links in {reader.root} are not all made local yet; run w3mfix there first")
        warn_if_made_under_login(reader, observer)
    while alike := _with_shared_title(made):
        for mirror in alike:
            mirror.title += f" ({mirror.folder})"
    return made


def _with_shared_title(mirrors: Sequence[DiscMirror]) -> list[DiscMirror]:
    uses = Counter(mirror.title.casefold() for mirror in mirrors)
    return [mirror for mirror in mirrors if uses[mirror.title.casefold()] > 1]


def common_title(mirrors: Sequence[DiscMirror]) -> str:
    """Returns the title of what holds these mirrors, if the user gives none."""
    return mirrors[0].title if len(mirrors) == 1 else "Offline library"
