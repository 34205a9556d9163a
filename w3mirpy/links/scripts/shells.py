"""Tells which pages have scripts, and which show next to nothing until those have run."""

from itertools import islice

from w3mirpy.links import media
from w3mirpy.links.engine import compiled
from w3mirpy.links.scripts.pages import script_elements
from w3mirpy.links.visible import visible_lines

_MOST_BLOCKS, _MOST_WORDS = 12, 20
_BLOCK_END = compiled(rb"</(?:p|a|li|td)>")
_NOT_CONTENT = compiled(rb"(?is)<(title|noscript)\b(?:[^<]++|<(?!/\1))*+")
_SHOWN_WITHOUT_TEXT = compiled(rb"(?i)<(?:img|i?frame|video|audio|object|embed)\b")
_PLACE_TO_FILL = compiled(
    rb"(?i)<(?:(?:div|ul|ol|section|tbody)\s[^<>]{0,200}?\bid\s*=|main\b|[a-z]++-)[^<>]*+>\s*+</|>\s*+loading\b"
)


def has_scripts(page: bytes) -> bool:
    return any(element.runs for element in script_elements(page))


def is_empty_shell(page: bytes) -> bool:
    """Whether the page has scripts, and either shows nothing, or a few words and an empty place for more."""
    has_many_blocks = any(islice(_BLOCK_END.finditer(page), _MOST_BLOCKS, None))
    if has_many_blocks or not has_scripts(page):
        return False
    words = " ".join(visible_lines(_NOT_CONTENT.sub(b"", page), media.HTML)).split()
    if not words and not _SHOWN_WITHOUT_TEXT.search(page):
        return True
    return len(words) <= _MOST_WORDS and bool(_PLACE_TO_FILL.search(page))
