"""Wildcard rules: an unanchored search that cannot backtrack."""

import re

from w3mirpy import limits

_TOKEN = re.compile(r"\\([?*\[\]\\])|\[([^\]]+)\]|(.)", re.S)


def compile_wildcard(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    """A pattern to use with `match`. Raises ValueError for a malformed wildcard."""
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
            pieces[-1] += "[" + "-".join(map(re.escape, re.split("(?<=[^-])-(?=[^-])", members))) + "]"
        else:
            pieces[-1] += "." if character == "?" else re.escape(escaped or character)
    pieces[0] = re.sub("^https?://", "https?://", pieces[0])
    try:
        return re.compile("".join(f"(?>.*?{piece})" for piece in pieces if piece), re.S | (re.I if ignore_case else 0))
    except re.error as error:
        raise ValueError(error.msg) from None
