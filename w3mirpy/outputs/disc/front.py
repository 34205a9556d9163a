"""The disc's own pages: the front page, and those that name another disc."""

import time
from collections.abc import Callable, Sequence
from html import escape
from importlib import resources
from string import Template
from typing import NamedTuple
from urllib.parse import quote

from w3mirpy.base.text import counted, human_size
from w3mirpy.outputs.disc.files import OWN_FOLDER
from w3mirpy.outputs.disc.mirror import DiscMirror


class Place(NamedTuple):
    """Which disc of which set. A single disc is a set of one."""

    set_id: str
    number: int
    of: int


def asset(name: str) -> bytes:
    """Returns a file of this package's `assets` folder."""
    return (resources.files("w3mirpy.outputs.disc") / "assets" / name).read_bytes()


def _filled(template: str, **markup: object) -> bytes:
    return Template(asset(template).decode()).substitute(markup).encode(errors="replace")


def _date(moment: int) -> str:
    return time.strftime('<time datetime="%Y-%m-%dT%H:%MZ">%Y-%m-%d, %H:%M UTC</time>', time.gmtime(moment))


def _link(reference: str, text: str) -> str:
    return f'<a href="{escape(reference)}">{escape(text)}</a>'


def _card(mirror: DiscMirror, reference_to: Callable[[str], str], discs: Sequence[int], has_config: bool) -> str:
    others = "".join(f'<li dir="auto">{_link(reference_to(path), title)}</li>' for path, title in mirror.starts[1:])
    facts = {
        "From": "<br>".join(_link(address, address) for address in mirror.addresses),
        "Copied": _date(mirror.copied),
        "Size": f"{counted(len(mirror.paths), 'file')}, {human_size(sum(file.size for file in mirror.files))}",
        "On disc": ", ".join(map(str, discs)),
        "Config": _link(quote(mirror.config_path), mirror.config_path) if has_config else "",
    }
    lines = ["<article>", f'<h2 dir="auto">{_link(reference_to(mirror.main_path), mirror.title)}</h2>']
    if others:
        lines.append(f"<ul>{others}</ul>")
    lines.append("<dl>")
    lines += (f"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts.items() if value)
    lines += ["</dl>", "</article>"]
    return "\n".join(lines)


def cards(mirrors: Sequence[tuple[DiscMirror, Sequence[int]]], reference_to: Callable[[str], str]) -> str:
    """Returns the markup that presents the mirrors on a disc.

    Each comes with the discs that it lies on, if there are several. `reference_to` turns a path into a link.
    """
    return "\n".join(_card(mirror, reference_to, discs, has_config=True) for mirror, discs in mirrors)


def summary(mirrors: Sequence[DiscMirror]) -> str:
    """Returns the sentence that says what this is."""
    what = "A website" if len(mirrors) == 1 else f"{len(mirrors)} websites"
    return f"{what}, copied for reading with no network."


def _filter(mirrors: Sequence[DiscMirror]) -> str:
    options = "".join(f'<option value="{escape(each.folder)}">{escape(each.title)}</option>' for each in mirrors)
    hidden = " hidden" if len(mirrors) == 1 else ""
    return (
        f'<select id="mirror" aria-label="Search in"{hidden}><option value="">All websites</option>{options}</select>'
    )


def front_page(title: str, mirrors: Sequence[DiscMirror], cards: str, place: Place, is_index_shared: bool) -> bytes:
    """Returns a disc's front page."""
    about, prompt = summary(mirrors), "Search this disc"
    if place.of > 1:
        covered = "all of them" if is_index_shared else "this disc, and the titles on the others"
        about += f" This is <strong>disc {place.number} of {place.of}</strong>. The search covers {covered}."
        prompt = "Search all discs"
    markup = {"summary": about, "prompt": prompt, "filter": _filter(mirrors), "mirrors": cards}
    return _filled("front.html", title=escape(title), set=place.set_id, number=place.number, **markup)


def library_page(title: str, mirrors: Sequence[DiscMirror]) -> bytes:
    """Returns a front page that stands alone, for a reader that has a search of its own."""
    markup = "\n".join(_card(mirror, quote, (), has_config=False) for mirror in mirrors)
    style = asset("front.css").decode()
    return _filled("library.html", title=escape(title), style=style, summary=summary(mirrors), mirrors=markup)


def elsewhere_path(number: int) -> str:
    """Returns the path of the page that stands in for every file on disc `number`."""
    return f"{OWN_FOLDER}/disc-{number}.html"


def elsewhere_page(title: str, place: Place) -> bytes:
    """Returns the page that asks the reader to insert that disc."""
    return _filled("elsewhere.html", title=escape(title), set=place.set_id, number=place.number, count=place.of)
