"""A preset's `Replace` lines: the parts of a page that get other markup, and the links in that."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from w3mirpy.links import charset, media
from w3mirpy.links.extraction import Source
from w3mirpy.links.model import Link, Scan, Use
from w3mirpy.links.scan import scan_text
from w3mirpy.scope import roles
from w3mirpy.scope.preset import PresetRules


class NewMarkup(NamedTuple):
    """What takes the place of the bytes from `start` to `end`."""

    start: int
    end: int
    markup: bytes
    scan: Scan


def new_markup(preset: PresetRules, url: str, data: bytes, codec: str) -> Iterator[NewMarkup]:
    """Yields the replacements in a page that has this codec."""
    # In Latin-1 a character is a byte, so the offsets of a match are those of the page.
    text = charset.scannable(data, codec).decode("latin-1")
    for line in preset.replacements:
        for start, end, replacement in line.replacements(text):
            readable = replacement.encode("latin-1", "xmlcharrefreplace").decode(errors="replace")
            markup = readable.encode("ascii", "xmlcharrefreplace")
            yield NewMarkup(start, end, markup, scan_text(markup, url, media.HTML))


@dataclass(frozen=True)
class ReplacementFinder:
    """A `LinkFinder` for what a page will load once its replacements are made."""

    preset: PresetRules

    @property
    def id(self) -> str:
        texts = [line.expression.text for line in self.preset.replacements]
        return hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]

    def reads(self, url: str, media_type: str) -> bool:
        return media_type == media.HTML and bool(self.preset.path_of(url))

    def find(self, data: bytes, source: Source) -> list[Link]:
        codec, _ = charset.decide(data, source.type, source.charset)
        links = (link for each in new_markup(self.preset, source.url, data, codec) for link in each.scan.links)
        return [link._replace(use=Use.TEXT, spans=[], edits=[]) for link in links if link.role != roles.GUESS]
