"""What a scan finds in a document."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

SCANNER_VERSION = 2
"""A stored scan of another version is thrown away, and the original is scanned again."""

Edit = tuple[int, int, str]
"""Replace the bytes from the first offset to the second with this ASCII text."""

Header = tuple[str, str]
"""A reply header's name, in lower case, and its value."""


class Use(StrEnum):
    """What must be done for a link to work from disk."""

    PLAIN = ""
    """Its reference is rewritten."""
    EMBED = "embed"
    """A browser will not load it from another file on disk, so its target goes into the document as a data URL."""
    SPRITE = "sprite"
    """As EMBED, for an SVG `<use>`: the elements that it names are copied into the document."""
    TEXT = "text"
    """Its target is fetched, but the reference is never rewritten."""


class Link(NamedTuple):
    """One spelling of one URL, and everywhere it stands in the document."""

    url: str
    """Absolute, without the fragment."""
    written: str
    """The reference as the document gives it, unescaped, without the fragment."""
    role: int
    """Bits of `scope.roles`; 0 for what cannot be fetched, such as `mailto:`."""
    syntax: str
    """The escaping that a replacement needs, innermost first: `s` srcset, `c` CSS, `h` HTML or XML."""
    use: Use
    size: int
    """How many bytes of each span to replace. The rest of the span is its fragment."""
    fragment: str
    """A fragment, with its `#`, that lies within those bytes."""
    spans: list[int]
    """Start and end offsets, in turns."""
    edits: list[Edit]
    """What else must change when the link leads to a file on disk. An edit that changes nothing marks a place: where
    a sprite's elements go, or where a script's tag can name its encoding."""


def link_without_place(url: str, written: str, role: int) -> Link:
    """A link whose target is fetched, but which has no place in the document to rewrite."""
    return Link(url, written, role, "", Use.TEXT, 0, "", [], [])


@dataclass
class Scan:
    """The links of one document, and the edits that it needs whatever becomes of them."""

    codec: str = "utf-8"
    links: list[Link] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    """What must change for the document to read the same from disk."""
    base: str = ""
    """The address that `<base>` gives."""
    robots: list[str] = field(default_factory=list)
    """The words of robots meta tags and headers."""
    problems: list[str] = field(default_factory=list)
    headers: list[Header] = field(default_factory=list)
    """The `Link` and `Refresh` headers that came with a page. The scan is the only place that keeps them."""
    menus: list[tuple[int, str]] = field(default_factory=list)
    """For each form that is a menu: where its tag can take an attribute, and the URL that it is sent to, which is
    empty if its options are addresses themselves."""
    options: set[int] = field(default_factory=set)
    """Where the links start that are a menu's options. The record does not keep this."""


class Place(NamedTuple):
    """Where a piece of unescaped text lies in the document.

    `offset` turns a position in the text into one in the document, and `syntax` is as in `Link`.
    """

    offset: Callable[[int], int]
    syntax: str = ""

    def shifted(self, start: int, syntax: str = "") -> "Place":
        """Returns the place of the text that begins at `start` and is escaped once more, with `syntax`."""
        outer = self.offset
        return Place(lambda position: outer(start + position), syntax + self.syntax)


WHOLE = Place(offset=int)
"""The document itself. `int` is the quickest function that gives a position back unchanged."""
