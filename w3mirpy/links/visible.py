"""The text that a page shows, near enough to compare and to search."""

import re
from html import unescape

from w3mirpy.links import charset, media
from w3mirpy.links.engine import compiled

_MARKUP = compiled(
    r"""(?is)<!--(?:[^-]++|-(?!->))*+(?:-->)?|<(script|style|template)\b(?:[^<]++|<(?!/\1))*+"""
    r"""|</?([a-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?|<[!?][^>]*+>?"""
)
_INLINE = compiled(
    "(?i)a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup"
    "|time|tt|u|var|wbr"
)


def visible_lines(data: bytes, media_type: str, header_label: str = "") -> list[str]:
    """A line for each block of text, with white space collapsed."""
    text = charset.text_of(data, media_type, header_label)
    if media_type not in media.PAGES:
        return text.splitlines()
    text = _MARKUP.sub(lambda tag: "" if _INLINE.fullmatch(tag[2] or "a") else "\0", text)
    text = unescape(re.sub(r"&#[0-9]{10,}", "\ufffd", text))
    return [line for block in text.split("\0") if (line := " ".join(block.split()))]
