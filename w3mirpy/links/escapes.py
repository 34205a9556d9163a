"""HTML's and CSS's escapes, undone with a map back to the bytes that they came from."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable

from w3mirpy.base.patterns import lazy
from w3mirpy.links.model import Place

JIS = "iso2022_jp"
"""The codec of ISO-2022-JP, whose text `charset.scannable` gives with the high bits set."""
_HIGH_BIT_CLEARED = bytes(byte & 0x7F for byte in range(256))
_REFERENCE = lazy(rb"&(?:#[xX]([0-9A-Fa-f]++);?|#([0-9]++);?|([A-Za-z][A-Za-z0-9]{1,31})(;|(?![=A-Za-z0-9])))")
_CSS_ESCAPE = lazy(rb"\\(?:([0-9A-Fa-f]{1,6})(?:\r\n|[ \t\r\n\f])?|(\r\n|[\r\n\f])|(.))", re.S)
_WIDE = lazy("\x01([0-9a-f]{1,6})\x02")
_DOUBLE_BYTES = {
    "cp932": lazy(rb"[\x81-\x9f\xe0-\xfc][\x40-\xfe]"),
    "big5hkscs": lazy(rb"[\x81-\xfe][\x40-\xfe]"),
    "gb18030": lazy(rb"[\x81-\xfe](?:[\x40-\xfe]|[0-9][\x81-\xfe][0-9])"),
}
_COMMON = {b"amp": "&", b"quot": '"', b"lt": "<", b"gt": ">"}
_ESCAPERS: dict[str, Callable[[str], str]] = {
    "s": lambda text: re.sub(r"^,|,$", "%2C", text),
    "c": lambda text: re.sub(r"""[()'"\\]""", lambda match: f"\\{ord(match[0]):06x}", text),
    "h": lambda text: text.replace("&", "&amp;").replace("'", "&#39;").replace('"', "&quot;"),
}


def escaped(url: str, syntax: str) -> str:
    """Returns `url` escaped for each layer of `syntax`, as `Link.syntax` names them."""
    for layer in syntax:
        url = _ESCAPERS[layer](url)
    return url


def _as_bytes(text: str) -> bytes:
    """The page's encoding may have no bytes for an escaped character, so it is carried by number."""
    return b"".join(char.encode() if char.isascii() else b"\x01%x\x02" % ord(char) for char in text)


def decoded(value: bytes, codec: str) -> str:
    """Returns the text of unescaped bytes, with the characters that were carried by number put back."""
    # Searching a short text is several times quicker than searching its bytes.
    if value.isascii() and "\x01" not in (text := value.decode()) and "\0" not in text:
        return text
    if codec == JIS:
        value, codec = value.translate(_HIGH_BIT_CLEARED), "iso2022_jp_ext"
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
    digits, radix = (match[1], 16) if match[1] else (match[2], 10)
    # Nine digits are past the last character already, and `int` refuses thousands.
    code = int(digits.lstrip(b"0")[:9] or b"0", radix)
    if 0x80 <= code <= 0x9F:
        return _as_bytes(bytes([code]).decode("cp1252", "ignore") or chr(code))
    return _as_bytes(_character(code))


def _css_escape(match: re.Match[bytes]) -> bytes:
    if match[1]:
        return _as_bytes(_character(int(match[1], 16)))
    # An escaped line break stands for nothing.
    return match[3] or b""


def css_unescaped(value: bytes) -> bytes:
    """Undoes CSS's backslash escapes. If there are none, the result is `value` itself."""
    return _CSS_ESCAPE.sub(_css_escape, value) if b"\\" in value else value


def html_unescaped(value: bytes) -> bytes:
    """Undoes character references, by the rules for an attribute's value."""
    return _REFERENCE.sub(_reference, value) if b"&" in value else value


def _replaced(
    pattern: re.Pattern[bytes], replace: Callable[[re.Match[bytes]], bytes], value: bytes, place: Place
) -> tuple[bytes, Place]:
    result = bytearray()
    # Where each replacement ends: here in the result, and there in the value.
    here, there = array("q", [0]), array("q", [0])
    for match in pattern.finditer(value):
        result += value[there[-1] : match.start()] + replace(match)
        here.append(len(result))
        there.append(match.end())

    def offset(position: int) -> int:
        index = bisect_right(here, position) - 1
        return place.offset(there[index] + position - here[index])

    return bytes(result + value[there[-1] :]), Place(offset, place.syntax)


def unescaped_at(value: bytes, start: int, outer: Place) -> tuple[bytes, Place]:
    """Undoes the character references of a value that stands at `start` in `outer`. Returns it with its place."""
    place = outer.shifted(start, "h")
    return _replaced(_REFERENCE, _reference, value, place) if b"&" in value else (value, place)


def without_double_bytes(value: bytes, codec: str, place: Place) -> tuple[bytes, Place]:
    """Returns `value` with its two-byte characters carried by number, and its place.

    In some encodings, the second byte of a character can look like a backslash or a brace.
    """
    if codec not in _DOUBLE_BYTES:
        return value, place
    return _replaced(_DOUBLE_BYTES[codec], lambda match: _as_bytes(match[0].decode(codec, "replace")), value, place)
