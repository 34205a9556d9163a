"""How two snapshots differ: which documents, and what in a page."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from w3mirpy import limits
from w3mirpy.archive.manifest import Item, Listing
from w3mirpy.archive.snapshots import DamageError, Snapshots
from w3mirpy.errors import MirrorError
from w3mirpy.links import charset, media
from w3mirpy.links.scan import scan_text
from w3mirpy.links.visible import visible_lines
from w3mirpy.scope import roles, urls
from w3mirpy.store.history import Shelf
from w3mirpy.text import without_userinfo

Pair = tuple[Item | None, Item | None]


class Content(NamedTuple):
    """What a reader of a document would notice."""

    text: list[str]
    links: list[str]
    written_links: list[str]

    def has_links_of(self, other: "Content") -> bool:
        # When a site moves, its relative links stay the same as written.
        return self.links == other.links or self.written_links == other.written_links


class Comparison:
    def __init__(self, snapshots: Snapshots, old: int, new: int) -> None:
        """Snapshot 0 is empty."""
        self._objects = snapshots.store.objects
        self._old, self._new = snapshots.listing(old) if old else Listing(), snapshots.listing(new)
        self._moved = bool(old and snapshots.head(old).site != snapshots.head(new).site)

    def pairs(self) -> Iterator[Pair]:
        """The items that differ. If the site's address has changed, a document is known by its local name."""
        left = Shelf()
        for before, after in self._old.differences(self._new) if self._moved else ():
            if before and before.name and not (after and after.name):
                left.put(_place(before), before.key)
        heirs, paired = Shelf(), Shelf()
        for before, after in self._old.differences(self._new) if self._moved else ():
            if after and not before and (former := left.get(_place(after))):
                heirs.put(after.key, former)
                paired.put(former, after.key)
        for before, after in self._old.differences(self._new):
            if after and (former := heirs.get(after.key)):
                yield self._old.get(former), after
            elif not (before and paired.get(before.key)):
                yield before, after

    def pair_at(self, wanted: str) -> Pair:
        """`wanted` is a URL, perhaps without its scheme, or a local name."""
        keys = []
        for spelling in (wanted, "http://" + wanted):
            with suppress(ValueError):
                keys.append(urls.identity(urls.absolute(spelling)))
        named = (item.key for listing in (self._new, self._old) for item in listing if item.name == wanted)
        for key in chain(keys, named):
            if any(found := (self._old.get(key), self._new.get(key))):
                return next((pair for pair in self.pairs() if key in (item.key for item in pair if item)), found)
        raise MirrorError(f"neither snapshot has {without_userinfo(wanted)}")

    def letter(self, pair: Pair, *, any_byte: bool) -> str:
        """`A`, `M` or `D`; nothing if the change does not count."""
        before, after = pair
        if not (before and after):
            return "A" if after else "D"
        if before.redirect or after.redirect:
            return "M" * (before.redirect != after.redirect)
        if (before.sha256, before.type, before.charset) == (after.sha256, after.type, after.charset):
            return ""
        if any_byte or not all(
            item.type in media.PAGES and item.size <= limits.PARSED_SIZE for item in (before, after)
        ):
            return "M" * (before.sha256 != after.sha256 or before.type != after.type)
        old, new = self.content(before), self.content(after)
        return "M" * (old.text != new.text or not old.has_links_of(new))

    def content(self, item: Item | None, *, as_source: bool = False) -> Content:
        if not item or item.redirect:
            return Content([f"(redirects to {item.redirect})"] if item else [], [], [])
        is_text = item.type.startswith("text/") or item.type.endswith(("json", "xml"))
        if not is_text or item.size > limits.PARSED_SIZE:
            return Content([f"({item.type}, {item.size:,} bytes, SHA-256 {item.sha256})"], [], [])
        if (data := self._objects.read(item.sha256)) is None:
            raise DamageError(f"the copy of {item.url} from {item.time} is missing or damaged")
        if as_source or item.type not in media.PAGES:
            return Content(charset.text_of(data, item.type, item.charset).splitlines(), [], [])
        links = scan_text(data, item.url, item.type, item.charset).links
        placed = sorted(
            (start, urls.identity(link.url) if link.url.startswith(urls.SCHEMES) else link.url, link.written)
            for link in links
            if link.role != roles.GUESS
            for start in link.spans[::2]
        )
        text = visible_lines(data, item.type, item.charset)
        return Content(text, [url for _, url, _ in placed], [written for _, _, written in placed])


def _place(item: Item) -> str:
    """A folder and its index page can share a file."""
    return item.name + "/" * item.url.endswith("/")
