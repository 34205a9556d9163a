"""Recognises the parts of a site that generate addresses without end."""

import re
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from w3mirpy.base.patterns import lazy
from w3mirpy.scope import urls

LONGEST_CHAIN = 5000
LONGEST_QUERY_CHAIN = 1000
LONGEST_CALENDAR_CHAIN = 300
MOST_REPEATS = 6
YEARS_AHEAD = 2
FREE_VARIANTS = 200
_ORDINARY_DEPTH = 12

_YEAR = lazy(r"(?i)(?:year|\by)=(\d{4})\b|(?<!\d)([12]\d{3})(?:[-/](?:1[0-2]|0?[1-9])|0[1-9]|1[0-2])(?!\d)")
_CALENDAR = lazy(r"(?i)calend|(?<![a-z])(?:cal|date|day|week|month|year)(?![a-z])")
_TOKEN = lazy(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)[A-Za-z0-9]{12,}")
_SOME_DIGITS = lazy(r"\d+")


def wildcard_for(url: str) -> str:
    """Returns a wildcard for the family of addresses that `url` belongs to."""
    _, _, path, query = urls.split(url)
    path = _TOKEN.sub("*", path).replace("[", r"\[")
    if query:
        return f"{path}\\?*"
    return re.sub(r"\*(/?\*)+", "*", _SOME_DIGITS.sub("*", path))


def without_tokens(text: str) -> str:
    """Returns what a page says, without the session ids that it may show."""
    return _TOKEN.sub("", text)


def advice(what: str, wildcard: str) -> str:
    """Returns the message for a trap: what it is, and the rules that would leave it out or let it in."""
    return f"{what}; to leave it out: Ignore: {wildcard} ; to let it in: Fetch: {wildcard}"


def by_address(url: str, depth: int) -> str:
    """Returns why `url`, reached by `depth` links, is part of a trap, or "" if it is not."""
    _, _, path, query = urls.split(url)
    if repetition := _repetition(path, depth):
        return repetition
    if depth <= _ORDINARY_DEPTH:
        return ""
    if _is_endless_calendar(f"{path}?{query}", depth):
        return advice("an endless calendar", wildcard_for(url))
    longest = LONGEST_QUERY_CHAIN if query else LONGEST_CHAIN
    if depth > longest:
        return advice("an endless chain of pages", wildcard_for(url))
    return ""


def _repetition(path: str, depth: int) -> str:
    segments = path.split("/")[1:]
    repeats = len(segments) - len(set(segments))
    if repeats < 3:
        return ""
    # Look for `width` folders that stand four times in a row.
    for width in range(1, min(len(segments) // 4, 12) + 1):
        run = 0
        for index in range(width, len(segments)):
            run = run + 1 if segments[index] == segments[index - width] else 0
            if run == 3 * width:
                unit = "/".join(segments[index - width + 1 : index + 1])
                return advice("the path repeats itself", f"/{unit}/{unit}/")
    if repeats >= MOST_REPEATS and depth >= MOST_REPEATS:
        again = max(segments, key=segments.count)
        return advice("the path keeps coming back to the same folders", f"/{again}/*{again}/*{again}/")
    return ""


def _is_endless_calendar(address: str, depth: int) -> bool:
    year = _YEAR.search(address)
    # Digits alone may be any number.
    has_date = year is not None and not year[0].isdigit()
    if not has_date and not _CALENDAR.search(address):
        return False
    if depth > LONGEST_CALENDAR_CHAIN:
        return True
    return year is not None and int(year[1] or year[2]) > time.gmtime().tm_year + YEARS_AHEAD


@dataclass
class _Family:
    addresses: int = 0
    words: set[int] = field(default_factory=set)
    pages: int = 0
    texts: set[int] = field(default_factory=set)


class Variants:
    """Watches addresses that differ only in query or token, for families that grow without saying more."""

    _MOST_FAMILIES = 2000
    _MOST_REMEMBERED = 500

    def __init__(self) -> None:
        self._families: OrderedDict[str, _Family] = OrderedDict()

    @staticmethod
    def watches(url: str) -> bool:
        """Tells whether `url` has a query or a token, and so belongs to a family."""
        return "?" in url or _TOKEN.search(urls.split(url)[2]) is not None

    def _family(self, url: str) -> _Family:
        path, _, _ = url.partition("?")
        name = _TOKEN.sub("*", path)
        family = self._families.setdefault(name, _Family())
        self._families.move_to_end(name)
        if len(self._families) > self._MOST_FAMILIES:
            self._families.popitem(last=False)
        return family

    def admit(self, url: str) -> str:
        """Counts `url` in and returns "", or returns why its family is a trap."""
        if not self.watches(url):
            return ""
        family = self._family(url)
        if family.pages >= FREE_VARIANTS // 2 and len(family.texts) < min(family.pages / 10, self._MOST_REMEMBERED):
            return advice("ever new addresses for the same pages", wildcard_for(url))
        if len(family.words) < self._MOST_REMEMBERED:
            words = {hash(word) for word in re.split(r"[?&;,|+]|%2C|%7C|%20", url)}
            if family.addresses >= max(FREE_VARIANTS, 15 * len(family.words)) and words <= family.words:
                return advice("endless combinations of the same parameters", wildcard_for(url))
            family.words |= words
        family.addresses += 1
        return ""

    def saw(self, url: str, content: str) -> None:
        """Notes what the page at `url` says, to learn whether its family repeats itself."""
        family = self._family(url)
        family.pages += 1
        if len(family.texts) < self._MOST_REMEMBERED:
            family.texts.add(hash(content))
