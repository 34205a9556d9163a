"""Reads one document for the index. Runs in a helper process."""

import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from w3mirpy.disc.search.words import shares, terms
from w3mirpy.links import charset, media
from w3mirpy.links.engine import compiled
from w3mirpy.links.visible import visible_lines

MOST_BYTES = 16 << 20
MOST_TERMS = 200_000
_MOST_KEPT = 300_000
_PASSAGE = 160

_TITLE = compiled(r"(?is)<title\b[^<>]*+>((?:[^<]++|<(?!/title))*+)")
_HEADING = compiled(r"(?is)<(h[1-6]|dt)\b[^<>]*+>((?:[^<]++|<(?!/?(?:h[1-6]|d[dlt])\b))*+)")
_ANCHOR = compiled(r"""(?is)<a\s[^<>]{0,500}?\bhref=["']?+([^\s"'<>#?]*+)[^<>]*+>((?:[^<]++|<(?!/?a\b))*+)""")
_TAG = compiled(r"<[^<>]*+>|&#?\w++;")
_UNSHOWN = compiled(r"(?is)<!--(?:[^-]++|-(?!->))*+(?:-->)?|<(script|style|template)\b(?:[^<]++|<(?!/\1))*+|¶(?=</a>)")
_STARTS = (compiled(r"""(?i)<main\b|<\w++\s[^<>]{0,500}?role=["']?main"""), compiled(r"(?i)<h[12]\b"))
# Long input is taken in slices that end before a block or a space, as whole it would take many times its size.
_SLICE = compiled(r"(?is).{1,500000}+(?:.{0,500000}?(?=</?(?:p|div|li|t[dr]|br)\b|\Z)|[^<\s]{0,100})")
_TEXT_SLICE = compiled(r"\S.{0,5000}\S{0,100}")
_NUMBERING = compiled(r"^(?:\w+ )?(?:[A-Z]|\d+)\.(?:\d+\.?)* ")
_SUBTITLE = compiled(r" [-–—|·•»:]+ |: ")
_PIECE = compiled(
    rf"\s*+(.{{1,{_PASSAGE}}}$|.{{40,{_PASSAGE}}}(?:[.!?](?= )|。)|.{{40,{_PASSAGE}}}(?= )|.{{{_PASSAGE}}})"
)


class Passage(NamedTuple):
    worth: float
    """How densely it holds words that no earlier passage has."""
    page: int
    text: str


class Reading(NamedTuple):
    title: str
    counts: dict[str, int]
    titled: dict[str, float]
    """For each term of the title, how much of the document's name it is."""
    headed: dict[str, float]
    """The same for headings and defined terms."""
    votes: dict[str, list[str]]
    """For each file that it links to, the terms in those links."""
    passages: list[Passage]
    whole: bool


def _lines(markup: str) -> list[str]:
    return visible_lines(markup.encode("utf-8-sig", "replace"), media.HTML)


def _line(markup: str) -> str:
    return " ".join(_lines(markup[:5000]))


def title_of(markup: str) -> str:
    """A page's title, or else its first heading."""
    if (title := _TITLE.search(markup)) and (text := _line(title[1].replace("<", "&lt;"))):
        return text[:200]
    heading = next((found for found in _HEADING.finditer(markup) if found[1].lower() != "dt"), None)
    return _line(heading[2])[:200] if heading else ""


def _passages(pages: Iterable[Iterable[str]]) -> Iterator[tuple[int, str]]:
    """Long lines cut and short ones joined, to about the length of a snippet."""
    for number, lines in enumerate(pages, 1):
        held = ""
        for line in lines:
            for piece in _PIECE.findall(line) if len(line) > _PASSAGE else (line,):
                if held and len(held) + len(piece) > _PASSAGE:
                    yield number, held
                    held = ""
                held = f"{held} {piece}" if held else piece
        if held:
            yield number, held


def _reading(path: str, title: str, pages: Iterable[Iterable[str]], whole: bool, headed: dict[str, float]) -> Reading:
    title = title or posixpath.basename(path)
    counts: Counter[str] = Counter()
    passages, room = [], _MOST_KEPT
    for page, text in _passages(pages):
        known = len(counts)
        counts.update(terms(text))
        if (new := len(counts) - known) and room > 0:
            # What a page defines or has a heading for is what it will be found by.
            defined = sum(headed.get(term, 0) for term in itertools.islice(reversed(counts), new))
            passages.append(Passage((new + 20 * defined) / len(text), page, text))
            room -= len(text)
        if len(counts) > MOST_TERMS:
            whole = False
            break
    # In "12.3. json — JSON encoder — The Manual", the name is "json".
    name = _SUBTITLE.split(_NUMBERING.sub("", title), maxsplit=1)[0]
    titled = dict.fromkeys(terms(title), 0.0) | shares(name)
    return Reading(title, dict.fromkeys(titled, 1) | counts, titled, headed, {}, passages, whole)


def _headed(markup: str) -> dict[str, float]:
    headed: dict[str, float] = {}
    for heading in (found[2][:5000] for found in _HEADING.finditer(markup)):
        # One that ends in a link to another page is a line in an index or a table of contents.
        if not any(reference for reference, _ in _ANCHOR.findall(heading)[-1:]):
            name = _NUMBERING.sub("", " ".join(_TAG.sub("", heading).split())).partition("(")[0]
            for term, share in shares(name[:200]).items():
                headed[term] = max(share, headed.get(term, 0))
    return headed


def _votes(markup: str, folder: str) -> dict[str, list[str]]:
    votes: dict[str, set[str]] = {}
    for reference, text in set(_ANCHOR.findall(markup)):
        if reference and ":" not in reference and len(found := terms(_TAG.sub("", text))) <= 6:
            votes.setdefault(reference, set()).update(found)
    targets: dict[str, set[str]] = {}
    for reference, each in votes.items():
        targets.setdefault(posixpath.normpath(f"{folder}/{unquote(reference)}"), set()).update(each)
    return {target: list(each) for target, each in targets.items()}


def _read_page(markup: str, path: str, whole: bool) -> Reading:
    title = title_of(markup)
    # Snippets should come from the page's own text, so the menus above it are read last.
    start = next((found.start() for pattern in _STARTS if (found := pattern.search(markup))), 0)
    pieces = itertools.chain(_SLICE.finditer(markup, start), _SLICE.finditer(markup, 0, start))
    lines = (line for piece in pieces for line in _lines(_TITLE.sub("", piece[0])))
    # A hit shows its title already, so its snippet need not begin with it.
    reading = _reading(path, title, [itertools.dropwhile(title.__eq__, lines)], whole, _headed(markup))
    return reading._replace(votes=_votes(markup, posixpath.dirname(path)))


def _read_pdf(source: str, path: str) -> Reading:
    from pypdf import PdfReader

    with open(source, "rb") as file:
        reader = PdfReader(file)
        title = " ".join(str((reader.metadata and reader.metadata.title) or "").split())[:200]
        texts = (re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", page.extract_text()) for page in reader.pages)
        return _reading(path, title, ([" ".join(text.split())] for text in texts), True, {})


def read(source: str, path: str, media_type: str) -> Reading:
    if media_type == media.PDF:
        return _read_pdf(source, path)
    with open(source, "rb") as file:
        data, whole = file.read(MOST_BYTES), not file.read(1)
    # A cut through a character would make UTF-8 look like another encoding.
    data = data if whole else data[: data.rfind(b"\n") + 1] or data
    text = charset.text_of(data, media_type, "")
    del data
    if media_type in media.PAGES:
        text = _UNSHOWN.sub("", text)
        return _read_page(text, path, whole)
    lines = (" ".join(line[0].split()) for line in _TEXT_SLICE.finditer(text))
    return _reading(path, "", [lines], whole, {})
