"""Wildcard rules: an unanchored search that cannot backtrack."""

import re

from w3mirpy.base import limits
from w3mirpy.base.patterns import lazy
from w3mirpy.scope.clues import longest_clue

_TOKEN = lazy(r"\\([?*\[\]\\])|\[([^\]]+)\]|(.)", re.S)


def clue_in_wildcard(pattern: str) -> str:
    texts = [""]
    for escaped, members, character in _TOKEN.findall(re.sub("^https?(?=://)", "", pattern)):
        if members or character in ("*", "?"):
            texts.append("")
        else:
            texts[-1] += escaped or character
    return longest_clue(texts)


def literally(text: str) -> str:
    """Returns the wildcard that matches just this text."""
    return re.sub(r"[?*\[\]\\]", r"\\\g<0>", text)


def compile_wildcard(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    """Returns a pattern whose `match` finds the wildcard anywhere in a URL. Raises ValueError if it is malformed."""
    if len(pattern) > limits.URL_LENGTH:
        raise ValueError(f"the wildcard is longer than {limits.URL_LENGTH} characters, the limit for a URL")
    pieces = [""]
    for token in _TOKEN.finditer(pattern):
        escaped, members, character = token.groups()
        if character == "[":
            raise ValueError("'[' has no closing ']'; write \\[ for the character itself")
        if character == "*":
            pieces.append("")
        elif members:
            # Only a dash between two other characters keeps its meaning.
            between_dashes = re.split("(?<=[^-])-(?=[^-])", members)
            pieces[-1] += "[" + "-".join(map(re.escape, between_dashes)) + "]"
        elif character == "?":
            pieces[-1] += "."
        else:
            pieces[-1] += re.escape(escaped or character)
    pieces[0] = re.sub("^https?://", "https?://", pieces[0])
    flags = re.S | re.I if ignore_case else re.S
    try:
        return re.compile("".join(f"(?>.*?{piece})" for piece in pieces if piece), flags)
    except re.error as error:
        raise ValueError(error.msg) from None
