"""Gathers the references that the format scanners find, and resolves each distinct one once."""

import contextlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

from w3mirpy.base import limits
from w3mirpy.links.escapes import decoded
from w3mirpy.links.model import Edit, Link, Place, Scan, Use, link_without_place
from w3mirpy.scope import actions, roles, urls

_MOST_URL_TEXT = 2 * limits.PARSED_SIZE
"""Short references against a long base could otherwise fill the memory."""
_BLANKS = bytes(range(3, 33))
"""Without NUL, which parsers turn into a letter, and the two bytes that enclose a character given by number."""

_Key = tuple[bytes, int, str, Use, int, bytes, str]
"""Reference, role, syntax, use, size, fragment, and the URL if something other than the reference gives it."""


@lru_cache(16384)
def _resolved(base: str, reference: str, codec: str) -> str:
    # The mark keeps a space that stood before the fragment from being trimmed.
    return urls.join(base, reference + "#", codec).partition("#")[0]


class Collector:
    """Takes the references in the document at `url` as a scanner meets them. `finish` makes them a `Scan`."""

    def __init__(self, url: str, codec: str, neighbours: Sequence[str] = ()) -> None:
        self.url = url
        self.neighbours = neighbours
        """Other addresses that a script's file names may be relative to: its page, the top of the site."""
        self.scan = Scan(codec)
        self.byte_codec = codec
        self.base: bytes | None = None
        self.base_at = 0
        """Where the base is declared. What a browser has begun to load by then does not heed it."""
        self.plain: dict[bytes, list[int]] = {}
        """Spans of ordinary `<a href>` values by reference, which the HTML scanner fills directly, for speed."""
        self.buttons: set[str] = set()
        """The references that the document marks as acting when they are asked for, as `written` gives them."""
        self.frames: set[str] = set()
        """Likewise, those that it shows in frames."""
        self.menus: list[tuple[int, str]] = []
        """As `Scan.menus`, with references in place of URLs."""
        self._spans: dict[_Key, list[int]] = {}
        self._edits: dict[_Key, list[Edit]] = {}
        self._room = _MOST_URL_TEXT
        self._inner: list[Collector] = []
        self._unwritten: dict[tuple[str, int, tuple[str, ...]], None] = {}

    def link(
        self,
        value: bytes,
        start: int,
        place: Place,
        role: int,
        *,
        use: Use = Use.PLAIN,
        edits: Iterable[Edit] = (),
        raw_end: int | None = None,
        url: str = "",
    ) -> None:
        """Notes the reference `value`, which stands at `start` in `place`.

        `raw_end` is where it ends if escapes were taken out of `value`. `edits` are made only if the link comes to lead
        to a file on disk. `url` is resolved in place of the reference, if it is given.
        """
        trimmed = value.strip(_BLANKS)
        if trimmed[:5].lower() in (b"data:", b"blob:") or trimmed[:11].lower() == b"javascript:":
            return
        reference, mark, fragment = trimmed.partition(b"#")
        if not reference and not role & roles.PAGE:
            return
        key: _Key
        if raw_end is None and use is Use.PLAIN:
            start += len(value) - len(value.lstrip(_BLANKS))
            first, last = place.offset(start), place.offset(start + len(trimmed))
            key = (reference, role, place.syntax, use, place.offset(start + len(reference)) - first, b"", url)
        else:
            first, last = place.offset(start), place.offset(raw_end or start + len(value))
            key = (reference, role, place.syntax, use, last - first, mark + fragment, url)
        self._spans.setdefault(key, []).extend((first, last))
        if edits:
            self._edits.setdefault(key, []).extend(edits)

    def unwritten(self, reference: str, role: int, bases: Sequence[str] = ("",)) -> None:
        """Notes a URL to fetch but never rewrite. It is tried against each of `bases`, where "" is the document."""
        if len(self._unwritten) < limits.GUESSES:
            self._unwritten[reference.partition("#")[0], role, tuple(bases)] = None

    def written(self, value: bytes) -> str:
        """Returns what `Link.written` will be for the reference `value`."""
        return decoded(value.strip(_BLANKS).partition(b"#")[0], self.byte_codec)

    def nested(self) -> "Collector":
        """Returns a collector for a document inside this one, which may declare a base of its own."""
        inner = Collector(self.url, self.scan.codec)
        inner.byte_codec = self.byte_codec
        self._inner.append(inner)
        return inner

    def edit(self, start: int, end: int, place: Place, text: str = "") -> Edit:
        """Returns the edit that replaces the text between two positions in `place`."""
        return place.offset(start), place.offset(end), text

    def finish(self) -> Scan:
        """Resolves every reference, now that the base is known, and returns the scan. Call it once."""
        scan, base = self.scan, self.url
        if self.base is not None and len(self.base) <= limits.URL_LENGTH:
            try:
                declared = urls.join(base, decoded(self.base, self.byte_codec), scan.codec).partition("#")[0]
                if declared.startswith(urls.SCHEMES):
                    base = declared
                scan.base = base
            except ValueError:
                pass
        folder = urls.folder(base)
        plain = (((ref, roles.PAGE, "h", Use.PLAIN, len(ref), b"", ""), spans) for ref, spans in self.plain.items())
        for key, spans in (*plain, *self._spans.items()):
            reference, role, syntax, use, size, fragment, given = key
            written = decoded(reference, self.byte_codec)
            if role == roles.REQUISITE and spans[0] < self.base_at:
                against = self.url
            elif not written or written[0] == "?" or written.endswith(":") or ":?" in written:
                # It has no path, so it takes the base's.
                against = base
            else:
                # The folder gives the same result, and lets the pages in it share the cache.
                against = folder
            try:
                url = _resolved(against, given or written, scan.codec)
            except ValueError:
                scan.problems.append(f"malformed link: {written[:200]}")
                continue
            self._room -= len(url)
            if self._room < 0:
                scan.problems.append("too many links: the rest are left as they are")
                break
            if not url.startswith(urls.SCHEMES):
                role = 0
            suffix = decoded(fragment, self.byte_codec)
            scan.links.append(Link(url, written, role, syntax, use, size, suffix, spans, self._edits.get(key, [])))
        self._resolve_unwritten(base)
        for offset, action in self.menus:
            with contextlib.suppress(ValueError):
                scan.menus.append((offset, _resolved(base, action, scan.codec) if action else ""))
        for inner in self._inner:
            inner.url, inner._room = base, self._room
            found = inner.finish()
            self._room = inner._room
            scan.links += found.links
            scan.edits += found.edits
            scan.options |= found.options
            scan.problems += found.problems
        if self.buttons:
            self._mark_other_ways_to_buttons()
        return scan

    def _mark_other_ways_to_buttons(self) -> None:
        """What the document marks as acting in one place acts wherever else it leads there."""
        links = self.scan.links
        acting = {link.url for link in links if link.written in self.buttons and not actions.turns_a_page(link.url)}
        for index, link in enumerate(links):
            if link.url in acting and (link.role == roles.PAGE or link.written in self.frames):
                links[index] = link._replace(role=roles.ACTION)

    def _resolve_unwritten(self, base: str) -> None:
        hosts = {urls.split(url)[1] for url in (self.url, base, *self.neighbours)}
        found: dict[tuple[str, int], str] = {}
        for reference, role, bases in self._unwritten:
            for each in bases:
                try:
                    url = _resolved(each or base, reference.strip(), self.scan.codec if role == roles.PAGE else "utf-8")
                except ValueError:
                    continue
                # A guess is not worth a visit to a host that nothing else names.
                if url.startswith(urls.SCHEMES) and (role != roles.GUESS or urls.split(url)[1] in hosts):
                    found.setdefault((url, role), reference)
        self.scan.links += [link_without_place(url, text, role) for (url, role), text in found.items()]
