"""The change between two lists of lines, for a person to read."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from w3mirpy.base.matching import LineMatcher
from w3mirpy.base.text import printable

_RED, _GREEN, _MARKED, _UNMARKED, _PLAIN = "\x1b[31m", "\x1b[32m", "\x1b[7m", "\x1b[27m", "\x1b[m"
_CONTEXT_WIDTH = 160
_MOST_WORDS = 3000
"""Comparing more words than this, to mark the ones that changed, would take too long."""


def changed_lines(old: Sequence[str], new: Sequence[str], *, colour: bool, context: int = 2) -> Iterator[str]:
    """Yields lines that start with `-`, `+` or a space, as in a unified diff, with `...` where some are left out."""
    for number, group in enumerate(LineMatcher(old, new).get_grouped_opcodes(context)):
        if number and context:
            yield "  ..."
        for action, old_start, old_end, new_start, new_end in group:
            before, after = list(map(_shown, old[old_start:old_end])), list(map(_shown, new[new_start:new_end]))
            if action == "equal":
                yield from ("  " + _shortened(line) for line in before)
                continue
            if colour and before and after:
                before, after = _with_words_marked(before, after)
            for sign, tint, lines in (("-", _RED, before), ("+", _GREEN, after)):
                yield from (f"{tint}{sign} {line}{_PLAIN}" if colour else f"{sign} {line}" for line in lines)


def _shortened(line: str) -> str:
    return line[:_CONTEXT_WIDTH] + "..." if len(line) > _CONTEXT_WIDTH else line


def _shown(line: str) -> str:
    return printable(line.expandtabs())


def _with_words_marked(before: list[str], after: list[str]) -> tuple[list[str], list[str]]:
    old, new = (re.findall(r"\w+|\W", "\n".join(lines)) for lines in (before, after))
    if len(old) + len(new) > _MOST_WORDS:
        return before, after
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(str.isspace, old, new, False).get_opcodes():
        if action == "equal":
            continue
        for words, start, end in ((old, old_start, old_end), (new, new_start, new_end)):
            words[start:end] = [word if word == "\n" else _MARKED + word + _UNMARKED for word in words[start:end]]
    old_text, new_text = ("".join(words).replace(_UNMARKED + _MARKED, "") for words in (old, new))
    return old_text.split("\n"), new_text.split("\n")
