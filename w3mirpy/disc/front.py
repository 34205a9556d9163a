"""The disc's own pages: the front page, and those that name another disc."""

import time
from collections.abc import Callable, Sequence
from html import escape
from importlib.resources import files
from string import Template
from urllib.parse import quote

from w3mirpy.disc.book import Book
from w3mirpy.disc.items import OWN_FOLDER
from w3mirpy.text import counted, human_size


def asset(name: str) -> bytes:
    return (files("w3mirpy.disc") / "assets" / name).read_bytes()


def _filled(template: str, **markup: object) -> bytes:
    return Template(asset(template).decode()).substitute(markup).encode(errors="replace")


def _date(moment: int) -> str:
    return time.strftime('<time datetime="%Y-%m-%dT%H:%MZ">%Y-%m-%d, %H:%M UTC</time>', time.gmtime(moment))


def _link(reference: str, text: str) -> str:
    return f'<a href="{escape(reference)}">{escape(text)}</a>'


def _card(book: Book, reference_to: Callable[[str], str], discs: Sequence[int]) -> str:
    links = [_link(reference_to(path), title) for path, title in book.starts]
    others = "".join(f'<li dir="auto">{link}</li>' for link in links[1:])
    facts = {
        "From": "<br>".join(_link(address, address) for address in book.addresses),
        "Copied": _date(book.copied),
        "Size": f"{counted(len(book.paths), 'file')}, {human_size(sum(item.size for item in book.items))}",
        "On disc": ", ".join(map(str, discs)),
        "Config": _link(quote(book.config_path), book.config_path),
    }
    return "\n".join(
        (
            "<article>",
            f'<h2 dir="auto">{links[0] if links else _link(quote(book.folder) + "/", book.title)}</h2>',
            *([f"<ul>{others}</ul>"] if others else []),
            "<dl>",
            *(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts.items() if value),
            "</dl>",
            "</article>",
        )
    )


def front_page(
    title: str,
    books: Sequence[tuple[Book, Sequence[int]]],
    reference_to: Callable[[str], str],
    number: int,
    count: int,
) -> bytes:
    """`books` gives each with the discs that it lies on, if there are several."""
    what = "A website" if len(books) == 1 else f"{len(books)} websites"
    summary = f"{what}, copied for reading with no network."
    if count > 1:
        summary += f" This is <strong>disc {number} of {count}</strong>; each has its own search."
    cards = "\n".join(_card(book, reference_to, discs) for book, discs in books)
    return _filled("front.html", title=escape(title), summary=summary, mirrors=cards)


def elsewhere_path(number: int) -> str:
    return f"{OWN_FOLDER}/disc-{number}.html"


def elsewhere_page(title: str, number: int, count: int) -> bytes:
    return _filled("elsewhere.html", title=escape(title), number=number, count=count)
