"""The one read-only view of a mirror, from which discs, reports and the served site are made."""

import contextlib
import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from w3mirpy.base.errors import MirrorError
from w3mirpy.base.events import Observer
from w3mirpy.config.settings import Settings
from w3mirpy.fixup.links import Destination, Destinations
from w3mirpy.links import media
from w3mirpy.links.model import Scan
from w3mirpy.links.rendering import Rendering, ShownText
from w3mirpy.scope import made_up
from w3mirpy.scope.rules import Scope
from w3mirpy.store import owner
from w3mirpy.store.extractor import current_scan
from w3mirpy.store.model import Resource
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import Store, reading
from w3mirpy.store.tree import GENERATED, ORPHAN, File


class MirrorReader:
    """Answers questions about an open mirror, and changes nothing in it.

    `store` is there for the named queries of the store that only one output needs.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.root = store.root

    @cached_property
    def settings(self) -> Settings:
        """The settings of the last run, without their secrets. Raises MirrorError if there was no run."""
        settings = owner.recorded(self.store)
        if not settings:
            raise MirrorError(f"nothing has been mirrored in {self.root} yet")
        return settings

    @cached_property
    def link_scope(self) -> Scope:
        """The scope in which links lead to copies. It includes the addresses that the site has moved from."""
        return ScopeHistory(self.store, self.settings.scope).link_scope

    @property
    def was_made_under_login(self) -> bool:
        """Whether some run had a login, so that copies may hold what is not public."""
        # A mirror of an earlier release has only its config to tell.
        has_password = any(entry.key == "Auth-Domain" for entry in self.settings.entries)
        return self.store.state.logged_in or self.settings.scope.logged_in or has_password

    def is_fixed(self) -> bool:
        """Says whether the links in every file have been made local."""
        return not any(each.has_own_file for each in self.store.queries.with_file_to_make())

    # The files on disk, which may have rewritten links.

    def files(self) -> Iterator[File]:
        """Yields the mirror's files in the order of their names."""
        return self.store.tree.files()

    def file(self, name: str) -> File | None:
        """Returns the file with this local name, unless there is none or it is about to be deleted."""
        file = self.store.tree.get(name)
        return file if file and file.source != ORPHAN else None

    def location(self, file: File) -> str:
        """Returns the path at which the file can be opened."""
        return self.store.tree.location(file.path)

    def shown_by(self, file: File) -> Resource | None:
        """Returns the resource that the file shows, or None if w3mir generated the file."""
        return None if file.source == GENERATED else self.resource(file.source)

    # What the site sent.

    def resource(self, resource_id: int) -> Resource:
        """Returns the resource with this id, which must be one that the record has given."""
        return self.store.resources.get(resource_id)

    def find(self, url: str) -> Resource | None:
        """Returns the resource at this URL, if the record knows one."""
        return self.store.resources.at(url)

    def copies(self) -> Iterator[Resource]:
        """Yields each resource that has a copy in the mirror."""
        return self.store.queries.copies()

    def links(self, resource: Resource) -> list[tuple[int, int]]:
        """Returns the id and the roles of everything that the resource links to."""
        return self.store.links.targets(resource.id)

    def scan(self, resource: Resource) -> Scan | None:
        """Returns the links of the resource's original, with their places in it, if it was scanned."""
        return current_scan(self.store, resource)

    def original(self, resource: Resource) -> bytes:
        """Returns the bytes as they were served. Raises LookupError if they are lost."""
        data = self.store.original(resource)
        if data is None:
            raise LookupError(resource.url)
        return data

    def open_original(self, resource: Resource) -> IO[bytes]:
        """Opens the bytes as they were served, as a stream that outlasts the reader. Raises as `original` does."""
        if path := self.store.as_served(resource):
            stream = open(path, "rb")  # noqa: SIM115
            # An update may have replaced the file between the check and the opening.
            if self.store.as_served(resource):
                return stream
            stream.close()
        path = self.store.objects.path(resource.response.hash)
        if path and not path.endswith(".zst"):
            return open(path, "rb")
        return io.BytesIO(self.original(resource))

    def shown_texts(self, page: Resource) -> list[ShownText]:
        """Returns what the page showed, and then each of its routes. The list is empty if it was not rendered."""
        renderings = self._unpacked(self.store.queries.renderings_of(page.key))
        return [ShownText(made_up.route_of(url), each.title, each.text) for url, each in renderings]

    def renderings(self) -> Iterator[tuple[str, Rendering]]:
        """Yields each rendering of what is on the site, with its address in the record."""
        return self._unpacked(each for each in self.store.queries.copies_of_type(media.RENDERING) if not each.copy.gone)

    def _unpacked(self, renderings: Iterable[Resource]) -> Iterator[tuple[str, Rendering]]:
        for resource in renderings:
            if data := self.store.original(resource):
                yield resource.url, Rendering.unpack(data)

    # Where links lead.

    @cached_property
    def _destinations(self) -> Destinations:
        return Destinations(self.store, self.link_scope)

    def destination_of(self, url: str) -> Destination | None:
        """Returns the copy that a link to this URL leads to, through any redirects."""
        return self._destinations.of(url)

    def destination_behind(self, resource: Resource) -> Destination | None:
        """Returns the copy that a link to this resource leads to, through any redirects."""
        return self._destinations.behind(resource)


class ConfiguredMirror(NamedTuple):
    """An open mirror, with its config as it is now. That may be newer than the last run's."""

    reader: MirrorReader
    config: Settings


def warn_if_made_under_login(reader: MirrorReader, observer: Observer) -> None:
    """For an output that is meant to be handed on."""
    if reader.was_made_under_login:
        observer.warning(
            f"{reader.root} was mirrored under a login, so it may hold private pages, the account's name and tokens"
            " of its session; check who gets this copy"
        )


@contextlib.contextmanager
def open_mirror(root: Path, *, brief: bool = False) -> Iterator[MirrorReader]:
    """Opens the mirror as `store.reading` does. Raises MirrorError if there is none."""
    with reading(root, brief=brief) as store:
        yield MirrorReader(store)
