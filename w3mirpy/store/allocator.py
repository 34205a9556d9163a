"""Settles which resource gets which local name. The first to claim one keeps it."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from w3mirpy.base.caches import BoundedDict
from w3mirpy.config.settings import Settings
from w3mirpy.config.source import DEFAULT_NAMES
from w3mirpy.links import media
from w3mirpy.scope import urls
from w3mirpy.scope.rules import Scope
from w3mirpy.store.cleaning import fold, tag
from w3mirpy.store.layout import EXTERNAL, OURS, decoded
from w3mirpy.store.model import Resource
from w3mirpy.store.names import Holder
from w3mirpy.store.naming import Naming
from w3mirpy.store.resources import Claim
from w3mirpy.store.store import Store
from w3mirpy.store.tree import ORPHAN


class NameAllocator:
    def __init__(self, store: Store, settings: Settings, scope: Scope) -> None:
        self._store, self._resources, self._settings = store, store.resources, settings
        self._naming = Naming(settings, scope)
        self._cleaner = self._naming.cleaner
        named = (settings.config_file, *settings.named_files)
        own = [path.relative_to(store.root).as_posix() for path in named if path and path.is_relative_to(store.root)]
        self._reserved = {fold(name) for name in (*DEFAULT_NAMES, *own)}
        # A file cannot take the name of a folder that is ours, or that holds one of those files.
        self._reserved_folders = {EXTERNAL, OURS} | {
            name[:end] for name in self._reserved for end, character in enumerate(name) if character == "/"
        }
        self._folders = BoundedDict[str, str](20_000)
        self._fold = fold if store.tree.ignores_case else self._cleaner.fold

    def use_scope(self, scope: Scope) -> None:
        self._naming = Naming(self._settings, scope)

    def wanted(self, resource: Resource) -> str:
        return self._naming.wanted(resource.url, resource.response.type, resource.response.filename)

    def holder(self, path: str) -> Resource | None:
        """The resource that has this name."""
        holder = None if self._is_reserved(path) else self._holder(path)
        return self._resources.get(holder.resource_id) if holder and holder.resource_id else None

    def _is_reserved(self, path: str) -> bool:
        return fold(path) in self._reserved

    def _holder(self, path: str) -> Holder | None:
        return self._store.names.holder(self._fold(path))

    def _enter(self, path: str, resource_id: int | None) -> None:
        self._store.names.enter(self._fold(path), Holder(path, resource_id))

    def _claim_folder(self, wanted: str) -> str:
        """The folder that stands for `wanted`, with a final slash. Those that differ only in case are one."""
        if not wanted:
            return ""
        if wanted not in self._folders:
            above, _, segment = wanted.rpartition("/")
            self._folders[wanted] = self._claim_subfolder(self._claim_folder(above), segment) + "/"
        return self._folders[wanted]

    def _claim_subfolder(self, above: str, segment: str) -> str:
        tagged = (self._cleaner.segment(segment, tag(str(attempt), 2)) for attempt in itertools.count(1))
        for candidate in itertools.chain([segment], tagged):
            path = above + candidate
            if self._is_reserved(path):
                continue
            holder = self._holder(path)
            if not holder:
                self._enter(path, None)
                return path
            if not holder.resource_id:
                return holder.path
        raise AssertionError("the candidates never end")

    def _candidates(self, resource: Resource, name: str) -> Iterator[str]:
        yield name
        if "?" in resource.url and resource.response.type in (media.CSS, media.SCRIPT):
            yield self._naming.wanted(resource.url, resource.response.type, with_query=True).rpartition("/")[2]
        # Under a template namesakes are the rule, and the spellings of one place must still meet at one name.
        owner = self._place_of(resource) if self._naming.has_template(resource.url) else resource.key
        for attempt in itertools.count():
            yield self._cleaner.segment(name, tag(f"{owner} {attempt}"))

    def claim(self, resource: Resource, wanted: str, preferred: str = "") -> Claim:
        """Sets a name aside for `resource`, as near as can be to `preferred` or `wanted`. The caller records it."""
        folder, _, name = (preferred or wanted).rpartition("/")
        folder = self._claim_folder(folder)
        for candidate in self._candidates(resource, name):
            path = folder + candidate
            if self._is_reserved(path):
                continue
            holder = self._holder(path)
            if not holder and fold(path) not in self._reserved_folders:
                self._enter(path, resource.id)
                return Claim(path, wanted, None)
            if holder and holder.resource_id:
                other = self._resources.get(holder.resource_id)
                wanting = replace(resource, copy=replace(resource.copy, wanted=wanted))
                if other.response.hash == resource.response.hash and self.is_same_place(other, wanting):
                    return Claim(other.copy.name, wanted, other.id)
        raise AssertionError("the candidates never end")

    def is_same_place(self, one: Resource, other: Resource) -> bool:
        """Whether two URLs are spellings of one place, as `a/` and `a/index.html` are."""
        is_alike = one.copy.wanted == other.copy.wanted and one.response.type == other.response.type
        return is_alike and self._place_of(one) == self._place_of(other)

    def _place_of(self, resource: Resource) -> str:
        """Equal for the spellings of one place, and not for places whose names are equal only once cleaned."""
        scope, settings = self._naming.scope, self._settings
        if (chosen := scope.preset.local_path(resource.url)) is not None:
            return decoded(chosen)
        key, area = urls.identity(scope.rewritten(resource.url)), scope.area_of(resource.url)
        place = decoded(key[len(area.key) :] if area else key)
        if resource.response.type in (media.CSS, media.SCRIPT):
            place = place.partition("?")[0]
        place = place.removesuffix(settings.index_name).removesuffix(".html")
        if area and not scope.rewrites:
            place = urls.split(urls.folder(area.declared))[2] + place
        if area and self._naming.has_template(resource.url):
            # The area's folder no longer tells its documents from those of another.
            place = f"{area.directory} {place}"
        return place.lower() if settings.lowercase else place

    def give_up_reserved(self) -> None:
        """Leaves to the user any mirrored file that the config has come to name."""
        for name in self._reserved:
            # When the file is shared, releasing it passes the name to the next resource.
            while (holder := self._store.names.holder(name)) and holder.resource_id:
                resource = self._resources.get(holder.resource_id)
                self._store.keep_original(resource)
                self.release(resource)
                self._store.tree.forget(resource.copy.name)
                if resource.has_copy:
                    self.give(resource)

    def keep(self, resource_id: int, path: str) -> bool:
        """Enters the name that a file already has, portable or not. Returns False if that name is reserved."""
        if self._is_reserved(path):
            return False
        is_free = not self._holder(path)
        self._claim_folder(path.rpartition("/")[0])
        if is_free:
            self._enter(path, resource_id)
        return True

    def give(self, resource: Resource, preferred: str = "") -> None:
        """Names a resource that has a copy but no name."""
        self._resources.set_name(resource.id, self.claim(resource, self.wanted(resource), preferred))

    def hand_over(self, resource: Resource, successor_id: int) -> None:
        """Passes the name and the file of `resource` on to another."""
        copy = resource.copy
        self._resources.set_name(successor_id, Claim(copy.name, copy.wanted, copy.shares_file_with))
        self._resources.clear_name(resource.id)
        if not copy.shares_file_with:
            self._enter(copy.name, successor_id)
            self._store.tree.assign(copy.name, successor_id)
            self._resources.pass_on_sharers(resource.id, successor_id)

    def release(self, resource: Resource) -> None:
        """Takes its name from `resource`. Its file passes to one that shares it, or else goes at the next fix."""
        copy = resource.copy
        if not copy.name:
            return
        if copy.shares_file_with:
            self._resources.clear_name(resource.id)
        elif sharer := next(self._store.queries.sharers_of(resource.id), None):
            self.hand_over(resource, sharer.id)
        else:
            self._resources.clear_name(resource.id)
            self._store.tree.assign(copy.name, ORPHAN)
            self._store.names.remove(self._fold(copy.name), resource.id)
            self._folders.clear()

    def rebuild(self) -> None:
        """Files every name again, as which names count as equal may have changed. Those that now clash lose theirs."""
        self._store.names.clear()
        self._folders.clear()
        clashing = []
        for resource in self._store.queries.file_owners():
            name = resource.copy.name
            folder = name.rpartition("/")[0]
            is_folder_kept = self._claim_folder(folder).removesuffix("/") == folder
            if is_folder_kept and not self._is_reserved(name) and not self._holder(name):
                self._enter(name, resource.id)
            elif not resource.copy.adopted and self._store.keep_original(resource):
                clashing.append(resource.id)
        for resource in map(self._resources.get, clashing):
            self._store.tree.assign(resource.copy.name, ORPHAN)
            for each in (resource, *self._store.queries.sharers_of(resource.id)):
                self._resources.clear_name(each.id)
