"""The engine for patterns that repeat a group possessively, which `re` gets wrong before Python 3.11.5."""

import re
from typing import AnyStr

from w3mirpy.base.patterns import lazy

_RE_IS_SOUND = re.findall("(?:ab?c)*+", "aca")[0] == "ac"


def compiled(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Compiles a pattern at its first use: with `re` if that is sound here, or else with the slower `regex`."""
    return lazy(pattern, flags, re.compile if _RE_IS_SOUND else _with_regex)


def _with_regex(pattern: AnyStr, flags: int) -> object:
    import regex

    return regex.compile(pattern, int(flags))
