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


def _separator(markup: re.Match[str]) -> str:
    """Returns NUL for a tag that starts or ends a block, and nothing for other markup."""
    tag = markup[2]
    return "\0" if tag and not _INLINE.fullmatch(tag) else ""


def visible_lines(data: bytes, media_type: str, header_label: str = "") -> list[str]:
    """Returns a line for each block of a page's text, with white space collapsed. Other text keeps its lines."""
    text = charset.text_of(data, media_type, header_label)
    if media_type not in media.PAGES:
        return text.splitlines()
    text = _MARKUP.sub(_separator, text)
    text = unescape(re.sub(r"&#[0-9]{10,}", "\ufffd", text))
    lines = (" ".join(block.split()) for block in text.split("\0"))
    return [line for line in lines if line]
