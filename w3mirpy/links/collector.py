"""Gathers the references that the format scanners find, and resolves each distinct one once."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from w3mirpy import limits
from w3mirpy.links.escapes import decoded
from w3mirpy.links.model import Edit, Link, Place, Scan
from w3mirpy.scope import roles, urls

_MOST_URL_TEXT = 2 * limits.PARSED_SIZE
"""Short references against a long base could otherwise fill the memory."""
_BLANKS = bytes(range(3, 33))
"""Without NUL, which parsers turn into a letter, and the two bytes that enclose a character given by number."""

_Key = tuple[bytes, int, str, str, int, bytes, str]
"""Reference, role, syntax, use, size, fragment, and the URL if something other than the reference gives it."""


@lru_cache(16384)
def _resolved(base: str, reference: str, codec: str) -> str:
    # The mark keeps a space that stood before the fragment from being trimmed.
    return urls.join(base, reference + "#", codec).partition("#")[0]


class Collector:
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
        use: str = "",
        edits: Iterable[Edit] = (),
        raw_end: int | None = None,
        url: str = "",
    ) -> None:
        """A URL at `start` in `place`. `raw_end` is given when escapes were taken out of `value`."""
        trimmed = value.strip(_BLANKS)
        if trimmed[:5].lower() in (b"data:", b"blob:") or trimmed[:11].lower() == b"javascript:":
            return
        reference, mark, fragment = trimmed.partition(b"#")
        if not reference and not role & roles.PAGE:
            return
        key: _Key
        if raw_end is None and not use:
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
        """A URL to fetch but never rewrite, relative to each of `bases`, where "" is the document."""
        if len(self._unwritten) < limits.GUESSES:
            self._unwritten[reference.partition("#")[0], role, tuple(bases)] = None

    def nested(self) -> "Collector":
        """For a document inside this one, which may declare a base of its own."""
        inner = Collector(self.url, self.scan.codec)
        inner.byte_codec = self.byte_codec
        self._inner.append(inner)
        return inner

    def edit(self, start: int, end: int, place: Place, text: str = "") -> Edit:
        return place.offset(start), place.offset(end), text

    def finish(self) -> Scan:
        scan, base = self.scan, self.url
        if self.base is not None and len(self.base) <= limits.URL_LENGTH:
            try:
                declared = urls.join(base, decoded(self.base, self.byte_codec), scan.codec).partition("#")[0]
                base = scan.base = declared if declared.startswith(urls.SCHEMES) else base
            except ValueError:
                pass
        folder = urls.folder(base)
        plain = (((ref, roles.PAGE, "h", "", len(ref), b"", ""), spans) for ref, spans in self.plain.items())
        for key, spans in (*plain, *self._spans.items()):
            reference, role, syntax, use, size, fragment, given = key
            written = decoded(reference, self.byte_codec)
            try:
                own = written[:1] in "?" or written.endswith(":") or ":?" in written
                early = role == roles.REQUISITE and spans[0] < self.base_at
                url = _resolved(self.url if early else base if own else folder, given or written, scan.codec)
            except ValueError:
                scan.problems.append(f"malformed link: {written[:200]}")
                continue
            self._room -= len(url)
            if self._room < 0:
                scan.problems.append("too many links: the rest are left as they are")
                break
            role = role if url.startswith(urls.SCHEMES) else 0
            suffix = decoded(fragment, self.byte_codec)
            scan.links.append(Link(url, written, role, syntax, use, size, suffix, spans, self._edits.get(key, [])))
        self._resolve_unwritten(base)
        for inner in self._inner:
            inner.url, inner._room = base, self._room
            found, self._room = inner.finish(), inner._room
            scan.links += found.links
            scan.edits += found.edits
            scan.problems += found.problems
        return scan

    def _resolve_unwritten(self, base: str) -> None:
        hosts = {urls.split(url)[1] for url in (self.url, base, *self.neighbours)}
        found: dict[tuple[str, int], str] = {}
        for reference, role, bases in self._unwritten:
            for each in bases:
                try:
                    url = _resolved(each or base, reference.strip(), "utf-8")
                except ValueError:
                    continue
                # A guess is not worth a visit to a host that nothing else names.
                if url.startswith(urls.SCHEMES) and (role != roles.GUESS or urls.split(url)[1] in hosts):
                    found.setdefault((url, role), reference)
        self.scan.links += [Link(url, text, role, "", "text", 0, "", [], []) for (url, role), text in found.items()]
