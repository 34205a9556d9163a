"""Spares trying most of many rules: a rule's *clue* is text that every address it matches must contain."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Generic, TypeVar

from w3mirpy.base.patterns import lazy

T = TypeVar("T")

_LIKE_I = str.maketrans("İı", "ii")
"""Patterns that ignore case take these for `i`, which `casefold` does not."""
_TOKEN = lazy(
    r"(?P<literal>\\[^\w\s]|[\w/=&%:;,@~!<>'\"-])(?=(?P<repeat>[*?{+])?)"
    r"|(?P<open>\()|(?P<close>\))|(?P<choice>\|)"
    r"|\\[AZbBdDnsSwW]|\[\^?\]?(?:\\.|[^\[\]\\])*\]|\{[\d,]*\}|[.^$*+?]"
    r"|(?P<unknown>.)",
    re.S,
)
_IGNORES_SPACE = lazy(r"\(\?[a-z-]*x")


def longest_clue(texts: Iterable[str]) -> str:
    """Returns the best clue for a rule whose matches contain all of `texts`."""
    pieces = (piece for text in texts for piece in re.findall(r"[\0-\x7f]+", text))
    return max(pieces, key=len, default="").lower()


def clue_in_expression(pattern: str) -> str:
    """Returns a clue for a pattern of the `regex` package. It is empty unless the pattern is plain enough."""
    if _IGNORES_SPACE.search(pattern):
        return ""
    texts, depth = [""], 0
    for token in _TOKEN.finditer(pattern):
        if token["unknown"] or (token["choice"] and not depth):
            return ""
        depth += bool(token["open"]) - bool(token["close"])
        if token["literal"] and not depth and not token["repeat"]:
            texts[-1] += token["literal"][-1]
        else:
            texts.append("")
    return longest_clue(texts)


class ByClue(Generic[T]):
    def __init__(self, rules: Sequence[T], clues: Iterable[str]) -> None:
        self._rules, self._clues = rules, list(clues)

    def candidates(self, text: str) -> Iterator[T]:
        """Yields, in order, the rules that may match some part of `text`."""
        folded = text.lower() if text.isascii() else text.translate(_LIKE_I).casefold()
        return compress(self._rules, map(folded.__contains__, self._clues))
