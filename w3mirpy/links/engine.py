"""The engine for patterns that repeat a group possessively, which `re` gets wrong before Python 3.11.5."""

import re
from typing import AnyStr, cast

_RE_IS_SOUND = re.findall("(?:ab?c)*+", "aca")[0] == "ac"


def compiled(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    if _RE_IS_SOUND:
        return re.compile(pattern, flags)
    import regex

    return cast(re.Pattern[AnyStr], regex.compile(pattern, int(flags)))
