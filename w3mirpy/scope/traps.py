"""Recognises the parts of a site that generate addresses without end."""

import re
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from w3mirpy.scope import urls

LONGEST_CHAIN = 5000
LONGEST_QUERY_CHAIN = 1000
LONGEST_CALENDAR_CHAIN = 300
MOST_REPEATS = 6
YEARS_AHEAD = 2
FREE_VARIANTS = 200

_YEAR = re.compile(r"(?i)(?:year|\by)=(\d{4})\b|(?<!\d)([12]\d{3})(?:[-/](?:1[0-2]|0?[1-9])|0[1-9]|1[0-2])(?!\d)")
_CALENDAR = re.compile(r"(?i)calend|(?<![a-z])(?:cal|date|day|week|month|year)(?![a-z])")
_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)[A-Za-z0-9]{12,}")
_SOME_DIGITS = re.compile(r"\d+")


def wildcard_for(url: str) -> str:
    """A wildcard for the family of addresses that `url` belongs to."""
    _, _, path, query = urls.split(url)
    path = _TOKEN.sub("*", path).replace("[", r"\[")
    return f"{path}\\?*" if query else re.sub(r"\*(/?\*)+", "*", _SOME_DIGITS.sub("*", path))


def without_tokens(text: str) -> str:
    """What a page says, without the session ids that it may show."""
    return _TOKEN.sub("", text)


def advice(what: str, wildcard: str) -> str:
    return f"{what}; to leave it out: Ignore: {wildcard} ; to let it in: Fetch: {wildcard}"


def by_address(url: str, depth: int) -> str:
    """Why `url`, reached by `depth` links, is part of a trap, or nothing."""
    _, _, path, query = urls.split(url)
    segments = path.split("/")[1:]
    if len(segments) - len(set(segments)) >= 3:
        for width in range(1, min(len(segments) // 4, 12) + 1):
            run = 0
            for index in range(width, len(segments)):
                run = run + 1 if segments[index] == segments[index - width] else 0
                if run == 3 * width:
                    unit = "/".join(segments[index - width + 1 : index + 1])
                    return advice("the path repeats itself", f"/{unit}/{unit}/")
        if len(segments) - len(set(segments)) >= MOST_REPEATS and depth >= MOST_REPEATS:
            again = max(segments, key=segments.count)
            return advice("the path keeps coming back to the same folders", f"/{again}/*{again}/*{again}/")
    if depth > 12:
        address = f"{path}?{query}"
        year = _YEAR.search(address)
        future = year and int(year[1] or year[2]) > time.gmtime().tm_year + YEARS_AHEAD
        dated = year and not year[0].isdigit()
        if (future and (dated or _CALENDAR.search(address))) or (
            depth > LONGEST_CALENDAR_CHAIN and (dated or _CALENDAR.search(address))
        ):
            return advice("an endless calendar", wildcard_for(url))
        if depth > (LONGEST_QUERY_CHAIN if query else LONGEST_CHAIN):
            return advice("an endless chain of pages", wildcard_for(url))
    return ""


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
        """Counts `url` in, or says why its family is a trap."""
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
        family = self._family(url)
        family.pages += 1
        if len(family.texts) < self._MOST_REMEMBERED:
            family.texts.add(hash(content))
