"""Works out a bundler's chunk names from the expression that builds them, such as `"js/"+e+"."+{1:"ab"}[e]+".js"`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from w3mirpy.links.engine import compiled

_LOOKUP = (
    rb"[(\s]{0,20}+\{(?P<table>[^{}]*+)\}[)\s]{0,20}+\[[\w$]++\]"
    rb"(?P<optional>\s*+(?:\|\||\?\?)\s*+[\w$]++)?+\)*+"
)
_NAME = rb"(?P<name>[A-Za-z_$][\w$.]{0,60}+)"
_TERM = compiled(rb"""%s|\s*+(?P<quote>["'])(?P<text>[^"'\n]{0,200}+)(?P=quote)|\s*+%s""" % (_LOOKUP, _NAME))
_TEMPLATE_TERM = compiled(rb"\$\{(?:%s|%s)\}|(?P<text>[^`$\n]{1,200}+)" % (_LOOKUP, _NAME))
_PLUS = compiled(rb"\s*+\+")
_START = compiled(rb"""(?:=>|return|[=:?])\s*+(?=["'`({]|[\w$.]{1,60}+\s*+\+)""")
_ENDING = compiled(rb"""[+}]\s?["']?[-\w.]{0,60}?\.(?:m?js|css)["'`?]""")
_ENTRY = compiled(rb"""(?:"([^"]*+)"|'([^']*+)'|(?<![\w$.])([\w$]++))\s*+:\s*+["'`]([^"'`]*+)["'`]""")
_REQUESTED = compiled(rb"""\.[eu]\((?:/\*[^*]{0,200}+\*/\s*+)?(?:(\d++(?:e\d)?)|"([-\w~./]{1,200}+)")\)""")
_NAMER = compiled(rb"\.u\s?=[^;,]*+\Z")
_LONGEST_NAMER = 1000
_FILE = compiled(rb"\.(?:m?js|css)(?:\?[^\s]*)?\Z")
_PUBLIC_PATH = compiled(rb"""\.p\s?=\s?["'`]([-\w:/.@~]{0,200}/)["'`][,;}\n]""")


class _Term(NamedTuple):
    """Fixed text, or what a table has for the chunk's id, or else the id itself."""

    text: bytes | None
    table: dict[bytes, bytes]
    required: bool


def _id(text: bytes) -> bytes:
    """A minifier writes 2000 as 2e3."""
    number = re.fullmatch(rb"(\d{1,15})e(\d)", text)
    return number[1] + b"0" * int(number[2]) if number else text


def _term(match: re.Match[bytes]) -> _Term:
    if match["name"] and b"." in match["name"]:
        return _Term(b"", {}, False)  # the public path
    table = {
        double or single or _id(bare): value for double, single, bare, value in _ENTRY.findall(match["table"] or b"")
    }
    return _Term(match["text"], table, match["table"] is not None and not match["optional"])


def _expression(data: bytes, position: int) -> tuple[list[re.Match[bytes]], int]:
    terms = []
    if data.startswith(b"`", position):
        position += 1
        while term := _TEMPLATE_TERM.match(data, position):
            terms.append(term)
            position = term.end()
        return terms, position
    while term := _TERM.match(data, position):
        terms.append(term)
        if not (plus := _PLUS.match(data, term.end())):
            return terms, term.end()
        position = plus.end()
    return [], position


def chunk_names(data: bytes) -> Iterator[str]:
    """Yields the names of the chunks that a bundle can load, relative to its public path."""
    if not _ENDING.search(data):
        return
    position = 0
    took_requested = False
    while start := _START.search(data, position):
        matches, position = _expression(data, start.end())
        if not (1 < len(matches) < 12 and any(_FILE.search(match["text"] or b"") for match in matches[-3:])):
            continue
        terms = [_term(match) for match in matches]
        ids = {key for term in terms for key in term.table}
        is_runtime = _NAMER.search(data, max(start.start() - _LONGEST_NAMER, 0), start.end())
        if is_runtime and not any(term.required for term in terms) and not took_requested:
            # No table lists all the chunks, so take those that the script asks for. Once is enough.
            ids |= {_id(number) or name for number, name in _REQUESTED.findall(data)}
            took_requested = True
        for key in sorted(ids):
            if all(key in term.table for term in terms if term.required):
                parts = (term.table.get(key, key) if term.text is None else term.text for term in terms)
                yield b"".join(parts).decode(errors="replace")


def public_path(data: bytes) -> str:
    """Returns the folder that a bundle loads its chunks from, or "" if it does not say."""
    found = _PUBLIC_PATH.search(data)
    return found[1].decode() if found else ""
