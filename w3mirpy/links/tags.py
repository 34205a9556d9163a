"""The syntax of tags, attributes and comments, by the HTML standard's tokenizer.

Every pattern is possessive and ends at the end of input if it must, which keeps unclosed markup linear.
"""

from typing import NamedTuple

from w3mirpy.links.engine import compiled
from w3mirpy.links.escapes import html_unescaped

_SPACE = rb"[ \t\n\f\r]"
GAP = rb"[ \t\n\f\r/]*+"
TAG_NAME = rb"[A-Za-z][^ \t\n\f\r/>]*+"
NAME = rb"[^ \t\n\f\r/>][^ \t\n\f\r/>=]*+"
VALUE = rb"""(?:%s*+=%s*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\f\r>]*+))?+""" % (_SPACE, _SPACE)
ATTRIBUTES = rb"(?:%s%s%s)*+" % (GAP, NAME, VALUE)
COMMENT = rb"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)"
CDATA = rb"<!\[CDATA\[(?P<cdata>(?:[^\]]++|\](?!\]>))*+)(?:\]\]>)?"
RAW_TEXT = (b"script", b"style", b"title", b"textarea", b"xmp", b"iframe", b"noembed", b"noframes", b"plaintext")

NEXT_TOKEN = compiled(
    rb"%s|%s|<\?xml-stylesheet(?P<sheet>[^>]*+)|<!DOCTYPE[^>\[]*+\[[^\]]*+" % (CDATA, COMMENT)
    + rb"|<(?:[!?]|/(?![A-Za-z]))[^>]*+"
    + rb"|<(?P<slash>/?)(?P<tag>%s)(?P<attributes>%s)(?P<gap>%s)(?P<closed>>?)" % (TAG_NAME, ATTRIBUTES, GAP)
)
_ATTRIBUTE = compiled(
    rb"""%s(%s)(?:%s*+=%s*+(?:"([^"]*+)"?|'([^']*+)'?|([^ \t\n\f\r>]*+)))?+""" % (GAP, NAME, _SPACE, _SPACE)
)
_END_TAGS = {name: compiled(rb"(?i)</%s[ \t\n\f\r/>]" % name) for name in RAW_TEXT}
_SCRIPT_MARKS = compiled(rb"(?i)<!(?=--)|-->|<(/?)script[ \t\n\f\r/>]")


class Attribute(NamedTuple):
    """One attribute of a tag. `start` and `end` enclose its name and its value."""

    value: bytes
    """Still escaped."""
    value_start: int
    start: int
    end: int


Attributes = dict[bytes, Attribute]


def attributes_in(data: bytes, start: int, end: int) -> Attributes:
    """Returns the attributes between two offsets, by lower-case name. Of two with one name, the first counts."""
    attributes: Attributes = {}
    while match := _ATTRIBUTE.match(data, start, end):
        start = match.end()
        # Group 1 is the name. The value, if there is one, is in the group for its kind of quotes.
        group = match.lastindex or 1
        if group > 1:
            value, value_start = match[group], match.start(group)
        else:
            value, value_start = b"", start
        attributes.setdefault(match[1].lower(), Attribute(value, value_start, match.start(1), start))
    return attributes


def value_of(attributes: Attributes, name: bytes) -> bytes:
    """Returns an attribute's value, unescaped and trimmed. It is empty if the attribute is missing."""
    return html_unescaped(attributes[name].value).strip() if name in attributes else b""


def keyword_of(attributes: Attributes, name: bytes) -> bytes:
    """As `value_of`, in lower case."""
    return value_of(attributes, name).lower()


def raw_text_end(data: bytes, tag: bytes, start: int) -> int:
    """Returns where the content of a `RAW_TEXT` element ends, given where it starts."""
    if tag == b"plaintext":
        return len(data)
    if tag != b"script":
        closer = _END_TAGS[tag].search(data, start)
        return closer.start() if closer else len(data)
    # Inside `<!-- <script>`, an end tag closes only that inner tag.
    commented = nested = False
    for mark in _SCRIPT_MARKS.finditer(data, start):
        if mark[0] == b"<!":
            commented = True
        elif mark[0] == b"-->":
            commented = nested = False
        elif not mark[1]:
            nested = commented
        elif nested:
            nested = False
        else:
            return mark.start()
    return len(data)
