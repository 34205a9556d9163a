"""The changes that a mirror's text needs for Kiwix. None alters what a page says."""

import re
from importlib import resources
from urllib.parse import quote

from w3mirpy.links import charset, media, tags
from w3mirpy.links.scripts.pages import HELPER

IN_UTF8 = (media.HTML, media.CSS, media.SCRIPT, media.TEXT)
"""Kiwix takes these for UTF-8. XML says what it is in."""
_EMPTY_LINK = re.compile(rb"""(?i)\shref=(""|'')""")
_QUOTED_MARKUP = re.compile(rb"&lt;[a-z][^<>]{0,200}? (?:href|src)=")
_LINK_ATTRIBUTE = re.compile(rb"( (?:href|src))=")


def _in_utf8(data: bytes, media_type: str, header_label: str) -> bytes:
    """A byte order mark outranks the encoding that the text itself may name."""
    text = charset.text_of(data, media_type, header_label)
    return data if text.encode(errors="replace") == data else text.encode("utf-8-sig", "replace")


def _defused(text: bytes) -> bytes:
    return _LINK_ATTRIBUTE.sub(rb"\1&#61;", text)


def _without_false_links(page: bytes, name: str) -> bytes:
    """zimcheck takes two things for dead links: an empty one, and one in markup that a page only quotes."""
    if not (_EMPTY_LINK.search(page) or _QUOTED_MARKUP.search(page)):
        return page
    own_link = b' href="%s"' % quote(name).encode()
    parts, position = [], 0
    while token := tags.NEXT_TOKEN.search(page, position):
        parts.append(_defused(page[position : token.start()]))
        tag, position = (token["tag"] or b"").lower(), token.end()
        if tag in tags.RAW_TEXT and not token["slash"]:
            position = tags.raw_text_end(page, tag, position)
        markup = page[token.start() : position]
        parts.append(_EMPTY_LINK.sub(own_link, markup) if tag == b"a" else markup)
    return b"".join([*parts, _defused(page[position:])])


def for_kiwix(data: bytes, path: str, media_type: str, header_label: str) -> bytes:
    """Returns the content of a file whose type is one of `IN_UTF8`."""
    data = _in_utf8(data, media_type, header_label)
    if media_type == media.HTML:
        data = _without_false_links(data, path.rpartition("/")[2])
    if path.partition("/")[2] == HELPER:
        data += b";\n" + (resources.files(__package__) / "kiwix_bar.js").read_bytes()
    # An empty entry is a fault in a ZIM.
    return data or b"\n"
