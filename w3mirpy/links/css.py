"""URLs in CSS: `url()`, `@import`, and the strings of `image-set()`."""

import re

from w3mirpy.links.collector import Collector
from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import css_unescaped, without_double_bytes
from w3mirpy.links.model import Place, Use
from w3mirpy.scope import roles

# Bytes 1 and 2 enclose a character that `escapes` carries by number.
_NAME = rb"(?:[-\w\x00-\x02\x80-\xff]|\\[0-9A-Fa-f]{1,6}(?:\r\n|[ \t\r\n\f])?|\\[^\r\n\f])++"
_TOKEN = compiled(
    rb"""<!--|/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)
    |"(?P<double>(?:[^"\\\r\n\f]++|\\[0-9A-Fa-f]{1,6}(?:\r\n|[\r\n\f])|\\\r\n|\\.)*+)(?:"|\Z|(?P<bad>))
    |'(?P<single>(?:[^'\\\r\n\f]++|\\[0-9A-Fa-f]{1,6}(?:\r\n|[\r\n\f])|\\\r\n|\\.)*+)(?:'|\Z|(?P<bad2>))
    |(?P<at>@)?(?P<hash>\#)?(?P<name>%s)(?P<after>\(|[ \t\r\n\f]*+:)?
    |(?P<mark>[(){};])"""
    % _NAME,
    re.X | re.S,
)
_UNQUOTED = compiled(
    rb"""[ \t\r\n\f]*+(?!["'])"""
    rb"""(?:((?:[^\x03-\x20\x7f"'()\\]++|\\[0-9A-Fa-f]{1,6}(?:\r\n|[ \t\r\n\f])?|\\[^\r\n\f])*+)"""
    rb"""[ \t\r\n\f]*+(?:\)|\Z)|(?:[^)\\]++|\\.)*+\)?)""",
    re.S,
)
_MAY_HAVE_URL = compiled(rb"(?i)url\(|@import|image-set\(|\\")
_TAKE_STRINGS = {b"url", b"image-set", b"-webkit-image-set"}
# These load in CORS mode, which no file on disk passes. A custom property may feed one of them,
# and a relative URL in it would be resolved against whichever stylesheet uses it.
_EMBEDDED = compiled(
    rb"--|(?:-webkit-)?(?:mask|shape-outside|(?:backdrop-)?filter|clip-path)|fill|stroke|marker|offset-path"
)


def scan_css(data: bytes, place: Place, found: Collector, property_name: bytes = b"") -> None:
    """Adds the URLs in a stylesheet or a `style` attribute to `found`.

    `property_name` is given when `data` is only the value of that property.
    """
    if not _MAY_HAVE_URL.search(data):
        return
    data, place = without_double_bytes(data, found.byte_codec, place.shifted(0, "c"))
    functions: list[bytes] = []
    at_rule = b""
    position = 0
    expects_import = False

    def add(value: bytes, start: int) -> None:
        if at_rule in (b"namespace", b"supports", b"document", b"-moz-document"):
            return
        plain = css_unescaped(value)
        raw_end = None if plain is value else start + len(value)
        use = Use.EMBED if _EMBEDDED.match(property_name) else Use.PLAIN
        found.link(plain, start, place, roles.REQUISITE, use=use, raw_end=raw_end)

    while token := _TOKEN.search(data, position):
        position, kind = token.end(), token.lastgroup
        if kind is None:
            continue
        importing, expects_import = expects_import, False
        if kind in ("double", "single"):
            if importing or (functions and functions[-1] in _TAKE_STRINGS):
                add(token[kind], token.start(kind))
        elif kind == "mark":
            if token[0] == b"(":
                functions.append(b"")
            elif token[0] == b")":
                if functions:
                    functions.pop()
            else:
                at_rule = property_name = b""
                functions.clear()
        elif token["name"]:
            name = css_unescaped(token["name"]).lower()
            if token["at"]:
                at_rule, expects_import = name, name == b"import"
            if token["after"] != b"(":
                if token["after"] and not property_name:
                    property_name = name
            elif token["at"] or token["hash"]:
                functions.append(b"")
            elif name == b"url" and (bare := _UNQUOTED.match(data, position)):
                position = bare.end()
                if bare[1]:
                    add(bare[1], bare.start(1))
            else:
                functions.append(name)
