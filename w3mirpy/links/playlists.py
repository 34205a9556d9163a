"""The links of an HLS playlist (RFC 8216).

Of a list of variants only the best is fetched, with its sound and subtitles. Once that is on disk the others are cut
out, since a player would try them over the network.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from w3mirpy.links.collector import Collector
from w3mirpy.links.model import WHOLE, Edit
from w3mirpy.scope import roles

_LINE = re.compile(rb"(?:\A\xef\xbb\xbf)?[ \t]*+([^\r\n]*+)(?:\r\n?|\n|\Z)")
_ATTRIBUTE = re.compile(rb'(?<![\w-])([A-Z0-9-]++)=(?:"([^"]*+)"?|([^,\s]*+))')
_VARIABLE = re.compile(rb"\{\$([\w-]++)\}")
_LOCAL_REFERENCE = re.compile(rb'(?:(?<![^\r\n])(?!#)|(?<=URI="))[^\r\n":]++(?=[\r\n"]|\Z)')
_MUST_STAY_ESCAPED = re.compile(rb'[\x00-\x1f%#?":]|^ ')
_VARIANT, _RENDITION = b"#EXT-X-STREAM-INF", b"#EXT-X-MEDIA"
_NEEDED = (b"#EXT-X-KEY", b"#EXT-X-SESSION-KEY", _RENDITION, b"#EXT-X-MAP", b"#EXT-X-SESSION-DATA")
_NOT_COPIED = (b"#EXT-X-I-FRAME-STREAM-INF", b"#EXT-X-IMAGE-STREAM-INF", b"#EXT-X-CONTENT-STEERING")
_END = "#EXT-X-ENDLIST"


class _Line(NamedTuple):
    text: bytes
    start: int
    end: int
    """After its line break."""

    @property
    def tag(self) -> bytes:
        """Empty for a line that is an address."""
        return self.text.partition(b":")[0].rstrip() if self.text.startswith(b"#") else b""

    def attribute(self, name: bytes) -> tuple[bytes, int]:
        """The value, which may be empty, and where it starts in the playlist."""
        for match in _ATTRIBUTE.finditer(self.text):
            if match[1] == name:
                group = 3 if match[2] is None else 2
                return match[group], self.start + match.start(group)
        return b"", self.start

    def value(self, name: bytes) -> bytes:
        return self.attribute(name)[0]


class _Variant(NamedTuple):
    description: _Line
    address: _Line

    @property
    def quality(self) -> list[int]:
        """Bandwidth, then width and height."""
        figures = (self.description.value(b"BANDWIDTH") or b"0") + b" " + self.description.value(b"RESOLUTION")
        return [int(number) for number in re.findall(rb"\d{1,18}", figures)]

    def uses(self, rendition: _Line) -> bool:
        return self.description.value(rendition.value(b"TYPE")) == rendition.value(b"GROUP-ID")


def _variants(lines: list[_Line]) -> Iterator[_Variant]:
    description = None
    for line in lines:
        if line.tag == _VARIANT:
            description = line
        elif description and not line.tag:
            yield _Variant(description, line)
            description = None


def _unused_lines(lines: list[_Line], best: _Variant) -> set[_Line]:
    others = {line for variant in _variants(lines) if variant != best for line in variant}
    renditions = {line for line in lines if line.tag == _RENDITION and not best.uses(line)}
    return others | renditions | {line for line in lines if line.tag in _NOT_COPIED}


def _end_of_live_list(data: bytes, lines: list[_Line]) -> list[Edit]:
    """Without its last line, a player would wait for the list to grow."""
    tags = {line.tag for line in lines}
    if b"#EXTINF" not in tags or _END.encode() in tags:
        return []
    line_break = "" if data.endswith((b"\n", b"\r")) else "\n"
    return [(len(data), len(data), f"{line_break}{_END}\n")]


def with_plain_names(relinked: bytes) -> bytes:
    """From disk, FFmpeg and the players built on it take a reference for a file's name, and decode no `%20`."""

    def plain(match: re.Match[bytes]) -> bytes:
        name = unquote_to_bytes(match[0])
        return match[0] if _MUST_STAY_ESCAPED.search(name) else name

    return _LOCAL_REFERENCE.sub(plain, relinked)


def scan_playlist(data: bytes, found: Collector) -> None:
    """A plain list of songs or radio stations has the same type, and is left alone."""
    if b"#EXT-X-" not in data:
        return
    lines = [_Line(match[1], match.start(1), match.end()) for match in _LINE.finditer(data) if match[1].strip()]
    best = max(_variants(lines), key=lambda variant: variant.quality, default=None)
    unused = _unused_lines(lines, best) if best else set()
    cuts = sorted((line.start, line.end, "") for line in unused)
    variables = {line.value(b"NAME"): line.value(b"VALUE") for line in lines if line.tag == b"#EXT-X-DEFINE"}
    for line in lines:
        reference, start = line.attribute(b"URI") if line.tag else (line.text, line.start)
        if not reference or (line.tag and not line.tag.startswith(b"#EXT")):
            continue
        is_needed = line not in unused and (not line.tag or line.tag in _NEEDED)
        filled = _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), reference)
        found.link(
            reference,
            start,
            WHOLE,
            roles.REQUISITE if is_needed else roles.HINT,
            edits=cuts if best and line == best.address else (),
            url=found.written(filled) if filled != reference else "",
        )
    found.scan.edits += _end_of_live_list(data, lines)
