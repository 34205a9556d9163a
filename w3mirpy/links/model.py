"""What a scan finds in a document."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import zstandard

SCANNER_VERSION = 1
"""A stored scan of another version is thrown away, and the original is scanned again."""

Edit = tuple[int, int, str]
"""Replace the bytes from the first offset to the second with this ASCII text."""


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
    use: str
    """`embed` or `sprite` if a browser will not load it from another file on disk; `text` if it is never rewritten."""
    size: int
    """How many bytes of each span to replace. The rest of the span is its fragment."""
    fragment: str
    """A fragment, with its `#`, that lies within those bytes."""
    spans: list[int]
    """Start and end offsets, in turns."""
    edits: list[Edit]
    """What else must change when the link leads to a file on disk."""


@dataclass
class Scan:
    codec: str = "utf-8"
    links: list[Link] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    """What must change for the document to read the same from disk."""
    base: str = ""
    """The address that `<base>` gives."""
    robots: list[str] = field(default_factory=list)
    """The words of robots meta tags and headers."""
    problems: list[str] = field(default_factory=list)

    def pack(self) -> bytes:
        fields = [SCANNER_VERSION, self.codec, self.links, self.edits, self.base, self.robots, self.problems]
        text = json.dumps(fields, separators=(",", ":")).encode()
        return zstandard.compress(text, 1) if len(text) > 2000 else text

    @classmethod
    def unpack(cls, blob: bytes) -> "Scan | None":
        version, *fields = json.loads(blob if blob.startswith(b"[") else zstandard.decompress(blob))
        if version != SCANNER_VERSION:
            return None
        scan = cls(*fields)
        scan.links = [Link(*link) for link in scan.links]
        return scan


class Place(NamedTuple):
    """Where a piece of decoded text lies in the document, and in what it is wrapped."""

    offset: Callable[[int], int]
    syntax: str = ""

    def shifted(self, start: int, syntax: str = "") -> "Place":
        outer = self.offset
        return Place(lambda position: outer(start + position), syntax + self.syntax)


WHOLE = Place(int)
