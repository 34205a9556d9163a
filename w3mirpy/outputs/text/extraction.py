"""Reads the text of a page, a text file or a PDF. It is meant to run in a helper process."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from w3mirpy.links import charset, media
from w3mirpy.links.rendering import ShownText
from w3mirpy.outputs.text.page import LONGEST_TITLE, collapsed, page_text

READABLE = (*media.PAGES, media.TEXT, media.PDF)
MOST_BYTES = 16 << 20


class TextSource(NamedTuple):
    """A file to read, in a form that can be sent to a helper process."""

    location: str
    media_type: str
    charset: str = ""
    shown: Sequence[ShownText] = ()


class Text(NamedTuple):
    """What a document says, or one route of its app."""

    title: str
    """Empty if it has none."""
    pages: list[str]
    """Its main text, with a line for each block. Only a PDF has several pages."""
    whole: bool = True
    """False if the document is so long that only its first part was read."""
    route: str = ""
    menus: Sequence[str] = ()
    headings: Sequence[str] = ()
    links: Collection[tuple[str, str]] = ()
    """These three are as in `PageText`."""


def _pdf_text(location: str) -> Text:
    from pypdf import PdfReader

    with open(location, "rb") as file:
        reader = PdfReader(file)
        stated = reader.metadata.title if reader.metadata else None
        unhyphenated = (re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", page.extract_text()) for page in reader.pages)
        pages = [_encodable(collapsed(page)) for page in unhyphenated]
        return Text(_encodable(collapsed(str(stated or "")))[:LONGEST_TITLE], pages)


def _encodable(text: str) -> str:
    """A PDF's fonts may map a glyph to half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _lines_not_in(known: Iterable[str], lines: Iterable[str]) -> list[str]:
    """A browser breaks lines elsewhere than the markup does, and styles may change their case."""
    text = f" {' '.join(known)} ".casefold()
    return [line for line in lines if f" {line.casefold()} " not in text]


def _page_texts(markup: str, source: TextSource, whole: bool) -> Iterator[Text]:
    page = page_text(markup, source.media_type)
    title, lines = page.title, page.lines
    for shown in source.shown:
        if not shown.route:
            title = collapsed(shown.title)[:LONGEST_TITLE] or title
            lines = lines + _lines_not_in([*page.lines, *page.menus], shown.lines)
    yield Text(title, ["\n".join(lines)], whole, "", page.menus, page.headings, page.links)
    for shown in source.shown:
        # What a route shares with its page is the app's menus.
        if shown.route and (own := _lines_not_in([*lines, *page.menus], shown.lines)):
            yield Text(collapsed(shown.title)[:LONGEST_TITLE] or title, ["\n".join(own)], route=shown.route)


def extract(source: TextSource) -> list[Text]:
    """Returns the text of the document, and then that of each route that showed more."""
    if source.media_type == media.PDF:
        return [_pdf_text(source.location)]
    with open(source.location, "rb") as file:
        data = file.read(MOST_BYTES)
        whole = not file.read(1)
    if not whole and b"\n" in data:
        # A cut through a character would make UTF-8 look like another encoding.
        data = data[: data.rfind(b"\n") + 1]
    text = charset.text_of(data, source.media_type, source.charset)
    del data
    if source.media_type in media.PAGES:
        return list(_page_texts(text, source, whole))
    return [Text("", ["\n".join(filter(None, map(collapsed, text.splitlines())))], whole)]
