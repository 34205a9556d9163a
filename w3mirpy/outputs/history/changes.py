"""How two snapshots differ: which documents, and what in a page."""

from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.base.errors import DamageError, MirrorError
from w3mirpy.base.text import without_userinfo
from w3mirpy.links import charset, media
from w3mirpy.links.rendering import Rendering
from w3mirpy.links.scan import scan_text
from w3mirpy.links.visible import visible_lines
from w3mirpy.outputs.history.manifest import SnapshotEntry, SnapshotListing
from w3mirpy.outputs.history.snapshots import Snapshots
from w3mirpy.scope import made_up, roles, urls
from w3mirpy.store.history import ScratchLines

Pair = tuple[SnapshotEntry | None, SnapshotEntry | None]
"""One document in the old snapshot and in the new."""


class ChangeKind(StrEnum):
    """What became of a document, by the letter that `w3mir diff` prints."""

    ADDED = "A"
    MODIFIED = "M"
    DELETED = "D"


class VisibleContent(NamedTuple):
    """What a reader of a document would notice."""

    text: list[str]
    links: list[str]
    written_links: list[str]

    def has_links_of(self, other: "VisibleContent") -> bool:
        # When a site moves, its relative links stay the same as written.
        return self.links == other.links or self.written_links == other.written_links


class Comparison:
    """The differences from snapshot `old` to snapshot `new`. Snapshot 0 is empty."""

    def __init__(self, snapshots: Snapshots, old: int, new: int) -> None:
        self._objects = snapshots.store.objects
        self._old = snapshots.listing(old) if old else SnapshotListing()
        self._new = snapshots.listing(new)
        self._moved = bool(old and snapshots.head(old).site != snapshots.head(new).site)

    def pairs(self) -> Iterator[Pair]:
        """Yields the documents that differ. A page's rendering stands for it, if the text in that has changed."""
        for pair in self._differences():
            url = next(entry.url for entry in reversed(pair) if entry)
            if made_up.is_rendering(url) and not made_up.route_of(url):
                if self._shows_something_else(made_up.real_url(url)):
                    yield pair
            elif not self._shows_something_else(url):
                yield pair

    def _shows_something_else(self, url: str) -> bool:
        """Whether both snapshots have a rendering of the page, and those differ in text or links."""
        key = urls.identity(made_up.rendering_url(url))
        before, after = self._old.get(key), self._new.get(key)
        return bool(before and after and self._is_modified(before, after, any_byte=False))

    def _differences(self) -> Iterator[Pair]:
        """If the site's address has changed, a document is known by its local name."""
        predecessors, successors = ScratchLines(), ScratchLines()
        if self._moved:
            for old_key, new_key in self._moves():
                predecessors.put(new_key, old_key)
                successors.put(old_key, new_key)
        for before, after in self._old.differences(self._new):
            if after and (old_key := predecessors.get(after.key)):
                yield self._old.get(old_key), after
            elif not (before and successors.get(before.key)):
                yield before, after

    def _moves(self) -> Iterator[tuple[str, str]]:
        """Yields the old and the new key of each document whose local name has passed to another URL."""
        vacated = ScratchLines()
        for before, after in self._old.differences(self._new):
            if before and before.name and not (after and after.name):
                vacated.put(_place(before), before.key)
        for before, after in self._old.differences(self._new):
            if after and not before and (old_key := vacated.get(_place(after))):
                yield old_key, after.key

    def pair_at(self, wanted: str) -> Pair:
        """Returns the document that a URL, perhaps without its scheme, or a local name stands for.

        Raises MirrorError if neither snapshot has it.
        """
        keys = []
        for spelling in (wanted, "http://" + wanted):
            with suppress(ValueError):
                url, mark, fragment = urls.absolute(spelling).partition("#")
                if mark:
                    keys.append(urls.identity(made_up.rendering_url(url, mark + fragment)))
                keys.append(urls.identity(url))
        named = (entry.key for listing in (self._new, self._old) for entry in listing if entry.name == wanted)
        for key in chain(keys, named):
            if self._shows_something_else(key):
                key = made_up.rendering_url(key)
            found = self._old.get(key), self._new.get(key)
            if any(found):
                return next((pair for pair in self.pairs() if key in (entry.key for entry in pair if entry)), found)
        raise MirrorError(f"neither snapshot has {without_userinfo(wanted)}")

    def change(self, pair: Pair, *, any_byte: bool) -> ChangeKind | None:
        """Returns None if the change does not count. Without `any_byte`, only a page's text and links count."""
        before, after = pair
        if not any_byte and any(entry and entry.type == media.ANSWER for entry in pair):
            return None
        if not after:
            return ChangeKind.DELETED
        if not before:
            return ChangeKind.ADDED
        return ChangeKind.MODIFIED if self._is_modified(before, after, any_byte) else None

    def _is_modified(self, before: SnapshotEntry, after: SnapshotEntry, any_byte: bool) -> bool:
        if before.redirect or after.redirect:
            return before.redirect != after.redirect
        if (before.sha256, before.type, before.charset) == (after.sha256, after.type, after.charset):
            return False
        are_pages = all(
            entry.type in (*media.PAGES, media.RENDERING) and entry.size <= limits.PARSED_SIZE
            for entry in (before, after)
        )
        if any_byte or not are_pages:
            return before.sha256 != after.sha256 or before.type != after.type
        old, new = self.content(before), self.content(after)
        return old.text != new.text or not old.has_links_of(new)

    def content(self, entry: SnapshotEntry | None, *, as_source: bool = False) -> VisibleContent:
        """Returns a page's visible text and links, another text's lines, or a line that describes the rest.

        With `as_source`, a page is taken as plain text.
        """
        if not entry:
            return VisibleContent([], [], [])
        if entry.redirect:
            return VisibleContent([f"(redirects to {entry.redirect})"], [], [])
        is_text = entry.type.startswith("text/") or entry.type.endswith(("json", "xml"))
        is_text = is_text or entry.type in (media.RENDERING, media.ANSWER)
        if not is_text or entry.size > limits.PARSED_SIZE:
            return VisibleContent([f"({entry.type}, {entry.size:,} bytes, SHA-256 {entry.sha256})"], [], [])
        if (data := self._objects.read(entry.sha256)) is None:
            raise DamageError(f"the copy of {entry.url} from {entry.time} is missing or damaged")
        if entry.type == media.RENDERING and not as_source:
            rendering = Rendering.unpack(data)
            shown = [url for url, role in rendering.links if role & roles.PAGE]
            return VisibleContent(rendering.text, shown, shown)
        if as_source or entry.type not in media.PAGES:
            return VisibleContent(charset.text_of(data, entry.type, entry.charset).splitlines(), [], [])
        links = scan_text(data, entry.url, entry.type, entry.charset).links
        placed = sorted(
            (start, urls.identity(link.url) if link.url.startswith(urls.SCHEMES) else link.url, link.written)
            for link in links
            if link.role != roles.GUESS
            for start in link.spans[::2]
        )
        text = visible_lines(data, entry.type, entry.charset)
        return VisibleContent(text, [url for _, url, _ in placed], [written for _, _, written in placed])


def _place(entry: SnapshotEntry) -> str:
    """A folder and its index page can share a file."""
    return entry.name + "/" if entry.url.endswith("/") else entry.name
