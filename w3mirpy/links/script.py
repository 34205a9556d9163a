"""File names in scripts' string literals. They are fetched as guesses, and never rewritten."""

import re
from collections.abc import Sequence

from w3mirpy.links.collector import Collector
from w3mirpy.scope import roles

_EXTENSIONS = (
    rb"m?js|css|json|html?|xml|txt|wasm|pdf|png|jpe?g|gif|svg|webp|avif|ico|bmp|cur"
    rb"|woff2?|ttf|otf|mp[34]|ogg|webm|wav|vtt|swf"
)
# Scripts are not parsed: a quote, something like a path, and the same quote is enough for a guess.
_FILE_NAME = re.compile(
    rb"""(["'`])((?:https?:)?(?:[-\w./@%~+,:\x80-\xff]|\\/){1,400}+)(\?[-\w=&.%]{0,200}+)?(?:\#[-\w]{0,100}+)?\\?\1"""
)
_KNOWN_ENDING = re.compile(rb"(?i)[^/.]\.(?:%s)$" % _EXTENSIONS)


def file_names(data: bytes) -> list[str]:
    return [
        (path.replace(b"\\/", b"/") + query).decode(errors="replace")
        for _, path, query in _FILE_NAME.findall(data)
        if b"." in path and _KNOWN_ENDING.search(path[-12:])
    ]


def scan_script(data: bytes, found: Collector, bases: Sequence[str] = ("",)) -> None:
    for name in file_names(data):
        found.unwritten(name, roles.GUESS, bases)
