"""HTML's and CSS's escapes, undone with a map back to the bytes that they came from."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable

from w3mirpy.links.model import Place

_REFERENCE = re.compile(rb"&(?:#[xX]([0-9A-Fa-f]++);?|#([0-9]++);?|([A-Za-z][A-Za-z0-9]{1,31})(;|(?![=A-Za-z0-9])))")
_CSS_ESCAPE = re.compile(rb"\\(?:([0-9A-Fa-f]{1,6})(?:\r\n|[ \t\r\n\f])?|(\r\n|[\r\n\f])|(.))", re.S)
_WIDE = re.compile("\x01([0-9a-f]{1,6})\x02")
_DOUBLE_BYTES = {
    "cp932": re.compile(rb"[\x81-\x9f\xe0-\xfc][\x40-\xfe]"),
    "big5hkscs": re.compile(rb"[\x81-\xfe][\x40-\xfe]"),
    "gb18030": re.compile(rb"[\x81-\xfe](?:[\x40-\xfe]|[0-9][\x81-\xfe][0-9])"),
}
_COMMON = {b"amp": "&", b"quot": '"', b"lt": "<", b"gt": ">"}
_ESCAPERS: dict[str, Callable[[str], str]] = {
    "s": lambda text: re.sub(r"^,|,$", "%2C", text),
    "c": lambda text: re.sub(r"""[()'"\\]""", lambda match: f"\\{ord(match[0]):06x}", text),
    "h": lambda text: text.replace("&", "&amp;").replace("'", "&#39;").replace('"', "&quot;"),
}


def escaped(url: str, syntax: str) -> str:
    for layer in syntax:
        url = _ESCAPERS[layer](url)
    return url


def _as_bytes(text: str) -> bytes:
    """The page's encoding may have no bytes for an escaped character, so it is carried by number."""
    return b"".join(char.encode() if char.isascii() else b"\x01%x\x02" % ord(char) for char in text)


def decoded(value: bytes, codec: str) -> str:
    if value.isascii() and b"\x01" not in value and b"\0" not in value:
        return value.decode()
    text = value.decode(codec, "replace").replace("\0", "\ufffd")
    return _WIDE.sub(lambda match: _character(int(match[1], 16)), text)


def _character(code: int) -> str:
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _reference(match: re.Match[bytes]) -> bytes:
    if name := match[3]:
        if name in _COMMON:
            return _COMMON[name].encode()
        from html.entities import html5

        text = html5.get((name + match[4]).decode())
        return match[0] if text is None else _as_bytes(text)
    code = int((match[1] or match[2]).lstrip(b"0")[:9] or b"0", 16 if match[1] else 10)
    if 0x80 <= code <= 0x9F:
        return _as_bytes(bytes([code]).decode("cp1252", "ignore") or chr(code))
    return _as_bytes(_character(code))


def _css_escape(match: re.Match[bytes]) -> bytes:
    return _as_bytes(_character(int(match[1], 16))) if match[1] else match[3] or b""


def css_unescaped(value: bytes) -> bytes:
    return _CSS_ESCAPE.sub(_css_escape, value) if b"\\" in value else value


def html_unescaped(value: bytes) -> bytes:
    return _REFERENCE.sub(_reference, value) if b"&" in value else value


def _replaced(
    pattern: re.Pattern[bytes], replace: Callable[[re.Match[bytes]], bytes], value: bytes, place: Place
) -> tuple[bytes, Place]:
    result, here, there = bytearray(), array("q", [0]), array("q", [0])
    for match in pattern.finditer(value):
        result += value[there[-1] : match.start()] + replace(match)
        here.append(len(result))
        there.append(match.end())

    def offset(position: int) -> int:
        index = bisect_right(here, position) - 1
        return place.offset(there[index] + position - here[index])

    return bytes(result + value[there[-1] :]), Place(offset, place.syntax)


def unescaped_at(value: bytes, start: int, outer: Place) -> tuple[bytes, Place]:
    """An attribute's value or XML text without its character references, and the way back from it."""
    place = outer.shifted(start, "h")
    return _replaced(_REFERENCE, _reference, value, place) if b"&" in value else (value, place)


def without_double_bytes(value: bytes, codec: str, place: Place) -> tuple[bytes, Place]:
    """In some encodings, the second byte of a character can look like a backslash or a brace."""
    if codec not in _DOUBLE_BYTES:
        return value, place
    return _replaced(_DOUBLE_BYTES[codec], lambda match: _as_bytes(match[0].decode(codec, "replace")), value, place)
