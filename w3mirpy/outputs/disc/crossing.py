"""On one disc of a set, leads every link to a file on another disc to the page that asks for that disc."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Set
from urllib.parse import quote

from w3mirpy.base import limits
from w3mirpy.links import charset, media
from w3mirpy.links.model import Link
from w3mirpy.links.scripts.pages import script_elements
from w3mirpy.outputs.disc import front
from w3mirpy.outputs.disc.files import OWN_FOLDER, DiscFile, Scratch
from w3mirpy.outputs.disc.relink import Relinker, reference_from
from w3mirpy.outputs.verify import local

_SCRIPT = f"{OWN_FOLDER}/crossing.js"


def first_discs(plan: list[set[str]]) -> dict[str, int]:
    """Returns the number of the first disc that has each path, and each folder, which ends in a slash."""
    numbers: dict[str, int] = {}
    for number, paths in enumerate(plan, 1):
        for path in paths:
            numbers.setdefault(path, number)
            numbers.setdefault(posixpath.dirname(path) + "/", number)
    return numbers


class Crossings:
    """The ways from the disc that holds `paths` to the others."""

    def __init__(self, paths: Set[str], first_disc: Mapping[str, int], relinker: Relinker, scratch: Scratch) -> None:
        self._here = paths | {posixpath.dirname(path) + "/" for path in paths}
        self._first_disc, self._relinker, self._scratch = first_disc, relinker, scratch

    def other_disc(self, target: str) -> int | None:
        """Returns the disc to put in for `target`, or None if it is on this one or on none."""
        return None if target in self._here else self._first_disc.get(target)

    def reference(self, source: str, target: str, query: str = "") -> str | None:
        """Returns the link from the file `source` to the page that stands in for `target`, if that is elsewhere."""
        number = self.other_disc(target)
        return f"{reference_from(source, front.elsewhere_path(number))}{query}#{quote(target)}" if number else None

    def relinked(self, file: DiscFile) -> DiscFile:
        """Returns the file with its links changed, and with the script that watches those that its scripts make."""

        def new_reference(link: Link) -> str | None:
            _, mark, query = link.url.partition("?")
            return self.reference(file.path, local.target_of(link) or "", mark + query)

        return self._with_script(self._relinker.relinked(file, new_reference))

    def _with_script(self, file: DiscFile) -> DiscFile:
        if media.by_extension(file.path) != media.HTML or file.size > limits.PARSED_SIZE:
            return file
        original = file.read()
        codec, _ = charset.decide(original, media.HTML, "")
        page = charset.scannable(original, codec)
        if not any(script.runs for script in script_elements(page)):
            return file
        top = charset.after_metas(page)
        tag = f'<script src="{reference_from(file.path, _SCRIPT)}"></script>'
        return self._scratch.add(file.path, charset.edited(original, codec, [(top, top, tag)]))

    def script(self) -> DiscFile:
        """Returns `crossing.js`, with the list of what is on each other disc."""
        lists = defaultdict[int, list[str]](list)
        for path in sorted(self._first_disc):
            if number := self.other_disc(path):
                lists[number].append(path)
        # As one text for each disc, a long list costs a page next to nothing.
        texts = {number: "|".join(["", *paths, ""]) for number, paths in sorted(lists.items())}
        return self._scratch.add(_SCRIPT, front.asset("crossing.js").replace(b"ELSEWHERE", json.dumps(texts).encode()))
