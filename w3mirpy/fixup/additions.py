"""The edits to a page that a config asks for: `Header` and `Remove-Nomirror`."""

import html
import re

from w3mirpy.links.engine import compiled
from w3mirpy.links.model import Edit

_TAG = compiled(
    rb"(?i)<!--(?:[^-]++|-(?!->))*+|<(script|style)\b(?:[^<]++|<(?!/\1))*+"
    rb"""|<(body|/head|/title|html)(?=[\s/>])(?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+(>?)"""
)
_PLACES = (b"body", b"/head", b"/title", b"html")
_MARK = re.compile(rb"<!-- ?(/?)NO ?MIRROR ?-->|<(/?)NOMIRROR>")


def header(data: bytes, text: str, url: str) -> list[Edit]:
    ends: dict[bytes, int] = {}
    for match in _TAG.finditer(data):
        if match[3]:
            ends.setdefault(match[2].lower(), match.end())
            if b"body" in ends:
                break
    at = next((ends[place] for place in _PLACES if place in ends), None)
    text = text.replace("$url", html.escape(url)).encode("ascii", "xmlcharrefreplace").decode()
    return [] if at is None else [(at, at, "\n" + text)]


def nomirror_cuts(data: bytes) -> list[Edit]:
    """Each section runs from an opening mark to the next closing one, or, where there is none, the next mark."""
    marks = list(_MARK.finditer(data))
    has_closers = any(mark[1] or mark[2] for mark in marks)
    cuts, start = [], None
    for mark in marks:
        closes = bool(mark[1] or mark[2])
        if start is None:
            start = None if closes else mark.start()
        elif closes or not has_closers:
            cuts.append((start, mark.end(), ""))
            start = None
    return cuts
