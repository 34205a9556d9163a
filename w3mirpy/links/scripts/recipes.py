"""Applies the table in recipes.toml."""

import itertools
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from w3mirpy.base import limits
from w3mirpy.links.scripts import indexes

_PLACE = re.compile(r"\{(top|page|above)\}")


class Recipe(NamedTuple):
    """One entry of recipes.toml, which explains the fields."""

    kind: str
    at: re.Pattern[str]
    sign: bytes
    find: list[re.Pattern[bytes]]
    reader: str
    fetch: list[str]

    def values(self, data: bytes, url: str) -> Iterator[dict[str, str]]:
        """Yields each set of values that the file gives for the names in `fetch`."""
        if self.reader:
            yield from ({"name": name} for name in getattr(indexes, self.reader)(data, url))
            return
        found = [list(itertools.islice(pattern.finditer(data), limits.GUESSES)) for pattern in self.find]
        for matches in itertools.product(*found):
            yield {name: text.decode(errors="replace") for each in matches for name, text in each.groupdict().items()}


@cache
def table() -> list[Recipe]:
    """Returns every recipe, reading the file on first use."""
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["recipe"]
    return [
        Recipe(
            entry["in"],
            re.compile(entry.get("at", "")),
            entry.get("sign", "").encode(),
            [re.compile(pattern.encode()) for pattern in entry.get("find", ())],
            entry.get("reader", ""),
            entry["fetch"],
        )
        for entry in entries
    ]


def applying(kind: str, url: str) -> Iterator[Recipe]:
    """Yields the recipes for a file of this kind at this URL."""
    return (recipe for recipe in table() if recipe.kind == kind and recipe.at.search(url))


def references(data: bytes, url: str, kind: str, places: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yields what the recipes say that a file loads. `places` gives the folders for {top}, {page} and {above}."""
    for recipe in applying(kind, url):
        if recipe.sign not in data:
            continue
        for values in itertools.islice(recipe.values(data, url), limits.GUESSES):
            for template in recipe.fetch:
                if place := _PLACE.match(template):
                    rest = template[place.end() :].format_map(values)
                    yield from (folder + rest for folder in places[place[1]])
                else:
                    yield template.format_map(values)
